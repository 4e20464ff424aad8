"""The product on one machine or on several, with the means to kill its processes."""

import os
import signal
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress
from functools import cached_property

import requests

from retrieval.work.queues import Queue
from tests.processes import Installation, wait_until
from tests.servers import LOOPBACK, free_port


def worker_of(supervisor, queue="pictures"):
    """The id of a queue's Celery process under `cbir serve` or `cbir worker`."""
    command = ["pgrep", "--parent", str(supervisor.pid), "--full", f"cbirsite.worker {queue}"]
    return int(wait_until(lambda: subprocess.run(command, capture_output=True).stdout, "a worker").split()[0])


def kill_worker(supervisor):
    """Kills the workers of all its queues."""
    for queue in Queue:
        with suppress(ProcessLookupError):
            os.kill(worker_of(supervisor, queue), signal.SIGKILL)


class Site:
    """Machines that share only what `settings` name. They have no learned model, unless those say so."""

    def __init__(self, folder, **settings):
        absent = str(folder / "no-models")
        self.folder, self.machines, self.webs = folder, [], []
        self.settings = {"CBIR_MODEL_CACHE": absent, "CBIR_MODEL_DIR": absent, "CBIR_WORKER_THREADS": "2"}
        self.settings |= settings

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes():
            process.terminate()
        for machine in self.machines:
            machine.close()

    def machine(self, **settings):
        folder = self.folder / f"machine-{len(self.machines)}"
        self.machines.append(Installation(folder, **self.settings | settings))
        return self.machines[-1]

    def web(self, machine, *arguments):
        self.webs.append(Web(self, machine, arguments))
        return self.webs[-1]

    def processes(self):
        return [process for machine in self.machines for process in machine.started]

    def logs(self):
        return "\n".join(process.log.read_text() for process in self.processes())

    @cached_property
    def token(self):
        return self.machines[0].run("token").stdout.strip()


class Web:
    """`cbir serve` on a port that it keeps when it is killed and started again."""

    def __init__(self, site, machine, arguments):
        self.site, self.machine, self.arguments, self.port = site, machine, arguments, free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.start()

    def start(self):
        self.process = self.machine.start("serve", "--no-browser", "--port", self.port, *self.arguments)

    def ready(self):
        def answers():
            assert self.process.poll() is None, self.process.log.read_text()
            with suppress(requests.ConnectionError):
                return requests.get(f"{self.url}/healthz", timeout=120).ok

        wait_until(answers, "the server to start")
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def ask(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.site.token}", "X-Forwarded-Proto": "https"}
        return requests.request(method, f"{self.url}/api/v1{path}", headers=headers, timeout=300, **options)

    def json(self, method, path, **options):
        answer = self.ask(method, path, **options)
        assert answer.ok, answer.text
        return answer.json()

    def create(self, name):
        return self.json("POST", "/collections", json={"name": name})

    def upload(self, slug, files):
        return self.ask(
            "POST", f"/collections/{slug}/images", files=[("files", each) for each in files.items()]
        )

    def settled(self, slug):
        """The collection's state, once nothing is pending."""
        wait_until(lambda: not self.json("GET", f"/collections/{slug}")["pending"], "extraction", 300)
        return self.json("GET", f"/collections/{slug}")

    def search(self, slug, picture, **options):
        """Every picture that can be found."""
        form = {"data": {"k": 10_000, **options}, "files": {"file": ("query.png", picture)}}
        return self.json("POST", f"/collections/{slug}/search", **form)["results"]


class Cable(socketserver.ThreadingTCPServer):
    """Carries connections to a port on loopback, and drops them while it is cut."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__((LOOPBACK, 0), None)
        self.port, self._cut, self.url = port, False, f"http://{LOOPBACK}:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    @contextmanager
    def cut(self):
        self._cut = True
        try:
            yield
        finally:
            self._cut = False

    def finish_request(self, request, client_address):
        with socket.create_connection((LOOPBACK, self.port)) as onward:
            back = threading.Thread(target=self._carry, args=(onward, request), daemon=True)
            back.start()
            self._carry(request, onward)
            back.join()

    def _carry(self, source, target):
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(65536)) and not self._cut:
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    def server_close(self):
        self.shutdown()
        super().server_close()
