"""The web server of `cbir serve`: uvicorn, which holds any number of idle connections on one thread."""

import asyncio
import socket
import sys
from contextlib import suppress
from typing import Any

import uvicorn
from django.conf import settings
from uvicorn.protocols.http.h11_impl import H11Protocol

from . import gateway

IDLE_SECONDS = 120
# How long requests under way may take to end when the server is stopped.
GRACE_SECONDS = 3


def listen(host: str, port: int) -> list[socket.socket]:
    """A socket for each address of the host, all on one port. `*` is every address of IPv4 and IPv6."""
    found = socket.getaddrinfo(
        None if host == "*" else host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE
    )
    sockets = []
    for family, *_, address in dict.fromkeys(found):
        sockets.append(socket.create_server((address[0], port, *address[2:]), family=family, backlog=2048))
        port = sockets[0].getsockname()[1]
    return sockets


def run(application: Any, sockets: list[socket.socket]) -> None:
    """Serves a WSGI app until SIGINT or SIGTERM, which is then raised again."""
    _allow_open_files()
    config = uvicorn.Config(
        gateway.Gateway(application),
        interface="asgi3",
        http=_Connection,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,  # Django's settings say which of them to believe.
        h11_max_incomplete_event_size=settings.HEADER_BYTES,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS + 1,
    )
    uvicorn.Server(config).run(sockets)


def _allow_open_files() -> None:
    """Each connection is an open file, and so is each file of an upload until its request ends."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        for wanted in (10_240, 65_536):  # macOS may refuse more than the first.
            with suppress(ValueError, OSError):
                allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
                resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))


class _Connection(H11Protocol):
    """Drops a client that never finishes its headers, or stops reading. uvicorn would wait for ever."""

    timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._check_in(IDLE_SECONDS)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self.timer:
            self.timer.cancel()

    def on_response_complete(self) -> None:
        self._check_in(IDLE_SECONDS)
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._check_in(gateway.STALL_SECONDS)

    def shutdown(self) -> None:
        super().shutdown()
        self.loop.call_later(GRACE_SECONDS, self.transport.abort)

    def _check_in(self, seconds: float) -> None:
        if self.timer:
            self.timer.cancel()
        self.timer = self.loop.call_later(seconds, self._drop_if_stalled)

    def _drop_if_stalled(self) -> None:
        if self.cycle is None or self.cycle.response_complete or self.flow.write_paused:
            self.transport.abort()
