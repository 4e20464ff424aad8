import signal
import sys
import threading
import webbrowser
from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any

import waitress
from django.conf import settings
from django.core.servers.basehttp import get_internal_wsgi_application
from django.urls import reverse

from retrieval import limits
from retrieval.errors import UserError
from retrieval.services import accounts, demo

from .. import base, foreground, supervisor

EVERY_ADDRESS = ("0.0.0.0", "::", "*")


class Command(base.Command):
    help = "Starts the web app and a worker."
    creates_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add a small labelled collection")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (127.0.0.1)")
        parser.add_argument("--port", type=int, default=8000, help="the port to listen on (8000)")
        parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
        parser.add_argument("--no-worker", action="store_true", help="leave extraction to `cbir worker`")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        shown = "127.0.0.1" if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(shown)
        server = _listen(host, port)
        if options["demo"]:
            demo.install()
        url = f"http://{shown}:{getattr(server, 'effective_port', port)}"
        self.say(f"cbir is running at {url}/ with its data in {settings.DATA_DIR}")
        if host in EVERY_ADDRESS:
            self.say("It answers to other names and addresses only if CBIR_ALLOWED_HOSTS lists them.")
        if settings.HTTPS:
            url = f"https://{settings.ALLOWED_HOSTS[0].lstrip('.').replace('*', shown)}"
        administrator = accounts.first_administrator()
        if not administrator.has_usable_password():
            url += reverse("sign-in-link", args=[accounts.new_link_secret(administrator)])
            self.say(f"Sign in with this single-use link: {url}")
        if not options["no_browser"]:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        threading.Thread(target=foreground.fetch_models, daemon=True).start()
        with nullcontext() if options["no_worker"] else supervisor.worker():
            server.run()


def _listen(host: str, port: int) -> Any:
    if not 0 <= port <= 65535:
        raise UserError(f"--port must be between 0 and 65535, not {port}.")
    if sys.platform != "win32":
        import resource

        # Each file of an upload stays open until its request ends.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = settings.DATA_UPLOAD_MAX_NUMBER_FILES + 240
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(wanted, hard)), hard))
    try:
        return waitress.create_server(
            get_internal_wsgi_application(),
            host=host,
            port=port,
            threads=8,
            ident="cbir",
            asyncore_use_poll=True,
            max_request_body_size=limits.ARCHIVE_BYTES,
            # Behind a proxy, Django has to see X-Forwarded-Proto and X-Forwarded-For.
            clear_untrusted_proxy_headers=not (settings.HTTPS or settings.PROXIES),
        )
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot listen on {host} port {port}: {error}. Try another --port or --host."
        ) from error
