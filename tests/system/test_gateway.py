"""The server alone, with short time limits, around an app that can be told to hang or to stream for ever."""

import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import pytest
import requests

from tests.processes import wait_until

APP = """
import threading
from django.conf import settings
settings.configure(HEADER_BYTES=1024**2)
from django.http import HttpResponse, StreamingHttpResponse
from retrieval.server import gateway, server
server.IDLE_SECONDS = gateway.STALL_SECONDS = server.GRACE_SECONDS = 1
ended = []

def endless():
    try:
        while True:
            yield bytes(100_000)
    finally:
        ended.append(1)

def app(environ, start):
    path = environ["PATH_INFO"]
    if path == "/hang":
        threading.Event().wait()
    try:
        environ["wsgi.input"].read()
    except TimeoutError:
        path = "/timeout"
    start("200 OK", [])
    return StreamingHttpResponse(endless()) if path == "/endless" else HttpResponse(f"{path} {len(ended)}")

sockets = server.listen("127.0.0.1", 0)
print(sockets[0].getsockname()[1], flush=True)
server.run(app, sockets)
"""


@pytest.fixture
def port():
    """Whatever a test leaves under way, the server must stop in time and with nothing to report."""
    with subprocess.Popen(
        [sys.executable, "-c", APP], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        try:
            yield int(process.stdout.readline())
            process.terminate()
            assert b"Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()


def send(port, start, rest=b"\r\n"):
    connection = socket.create_connection(("127.0.0.1", port), timeout=30)
    connection.sendall(start and start + b" HTTP/1.1\r\nHost: x\r\n" + rest)
    return connection


def read_to_the_end(connection):
    with connection, connection.makefile("rb") as file, suppress(ConnectionResetError):
        return file.read()
    return b""


def test_clients_that_stand_still_are_dropped(port):
    silent, halfway = send(port, b""), send(port, b"GET /", b"Acc")
    uploading = send(port, b"POST /", b"Content-Length: 9\r\n\r\n1")
    with send(port, b"GET /endless"):
        assert (read_to_the_end(silent), read_to_the_end(halfway)) == (b"", b"")
        assert b"/timeout" in read_to_the_end(uploading)
        wait_until(lambda: requests.get(f"http://127.0.0.1:{port}/").text == "/ 1", "the download to end", 30)


def test_health_is_answered_while_every_thread_is_busy(port):
    with ExitStack() as stack:
        for _ in range(12):
            stack.enter_context(send(port, b"GET /hang"))
        assert requests.get(f"http://127.0.0.1:{port}/healthz", timeout=10).text == "/healthz 0"
