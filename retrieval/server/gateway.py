"""Runs Django's WSGI app under uvicorn, with bodies streamed both ways.

Django's own ASGI handler and the usual adapters will not do: they receive a whole body before the app
sees its headers, or let a few slow clients hold every thread.
"""

import asyncio
import io
import sys
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, suppress
from queue import SimpleQueue
from typing import Any
from urllib.parse import unquote
from wsgiref.util import FileWrapper

from django.db import connections

THREADS = 8
# A client that moves no byte for this long is dropped.
STALL_SECONDS = 300
# A request that has waited this long for its client, in all, gives its place in the pool to a new thread.
SLOW_SECONDS = 0.05
# After an early answer the rest of the body is discarded: for this long in all, and this long in silence.
LINGER_SECONDS = 30, 2
PIECE_BYTES = 256 * 1024

Message = dict[str, Any]


class _File(FileWrapper):
    """A file to send, read in larger pieces than Django's 4 kB."""

    streaming = True

    def __init__(self, file: Any, block_size: int) -> None:
        super().__init__(file, PIECE_BYTES)


class _Pool:
    def __init__(self, threads: int) -> None:
        self.waiting: SimpleQueue[_Exchange] = SimpleQueue()
        for _ in range(threads):
            self.add_thread()

    def add_thread(self) -> None:
        threading.Thread(target=self._work, name="request", daemon=True).start()

    def _work(self) -> None:
        while self.waiting.get().run():
            pass
        connections.close_all()


class Gateway:
    """The ASGI app. A pool of threads does the work, and each slow transfer has a thread of its own."""

    def __init__(self, application: Any) -> None:
        self.application = application
        # Checks of health have a thread to themselves, so that a busy server does not pass for a dead one.
        self.pool, self.health_pool = _Pool(THREADS), _Pool(1)
        # Slow uploads that have arrived take turns, so that their work is bounded too.
        self.turns = threading.Semaphore(THREADS)

    async def __call__(self, scope: Message, receive: Any, send: Any) -> None:
        exchange = _Exchange(self, scope, receive, send)
        exchange.pool.waiting.put(exchange)
        with suppress(asyncio.CancelledError):  # The server is stopping, and has waited long enough.
            await exchange.finish()


class _Exchange(io.RawIOBase):
    """One request and its answer. It is the app's `wsgi.input`. Coroutines run on the server's loop."""

    def __init__(self, gateway: Gateway, scope: Message, receive: Any, send: Any) -> None:
        self.gateway, self.scope, self.receive, self.send = gateway, scope, receive, send
        self.pool = gateway.health_pool if scope["path"] == "/healthz" else gateway.pool
        self.loop = asyncio.get_running_loop()
        headers = dict(scope["headers"])
        self.more_body = b"transfer-encoding" in headers or int(headers.get(b"content-length", 0)) > 0
        self.unread = memoryview(b"")
        self.head: Message | None = None
        self.rest: Future[bytes] = Future()  # what is left to send once the app is done
        self.watcher: asyncio.Task[None] | None = None
        self.waited, self.pooled = 0.0, True
        self.held = ExitStack()

    def run(self) -> bool:
        """Calls the app, and says whether this thread is still one of the pool's."""
        if not self.rest.set_running_or_notify_cancel():
            return True
        try:
            with self.held, closing(self.gateway.application(self._environ(), self._start)) as response:
                whole = b"" if response.streaming else response.content
                if response.streaming and self.scope["method"] != "HEAD":
                    self._stream(response)
        except BaseException as error:
            self.rest.set_exception(error)
        else:
            self.rest.set_result(whole)
        return self.pooled

    def _environ(self) -> dict[str, Any]:
        scope = self.scope
        environ = {
            "REQUEST_METHOD": scope["method"],
            "SCRIPT_NAME": "",
            "PATH_INFO": unquote(scope["raw_path"], "latin-1"),
            "QUERY_STRING": scope["query_string"].decode("latin-1"),
            "SERVER_NAME": scope["server"][0],
            "SERVER_PORT": str(scope["server"][1]),
            "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
            "REMOTE_ADDR": (scope["client"] or [""])[0],
            "wsgi.version": (1, 0),
            "wsgi.url_scheme": "http",
            "wsgi.input": io.BufferedReader(self),
            "wsgi.input_terminated": True,
            "wsgi.errors": sys.stderr,
            "wsgi.file_wrapper": _File,
            "wsgi.multithread": True,
            "wsgi.multiprocess": False,
            "wsgi.run_once": False,
        }
        for name, value in scope["headers"]:
            if b"_" not in name:  # or X_Forwarded_For could pass for the proxy's header
                key = name.decode().upper().replace("-", "_")
                key = key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"
                before = environ[key] + ("; " if name == b"cookie" else ",") if key in environ else ""
                environ[key] = before + value.decode("latin-1")
        if "HTTP_TRANSFER_ENCODING" in environ:
            environ.pop("CONTENT_LENGTH", None)
        return environ

    def _start(self, status: str, headers: list[tuple[str, str]]) -> None:
        lines = [(name.encode(), value.strip().encode("latin-1")) for name, value in headers]
        lines += [(b"Connection", b"close")] * self.more_body
        self.head = {"type": "http.response.start", "status": int(status[:3]), "headers": lines}

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while self.more_body and not self.unread:
            # A slow upload keeps no connection to the database. Bodies are read outside transactions.
            self.unread = memoryview(
                self._wait(self._submit(self._receive(STALL_SECONDS)), connections.close_all)
            )
            if not (self.more_body or self.pooled):
                self.held.enter_context(self.gateway.turns)
        count = min(len(buffer), len(self.unread))
        buffer[:count], self.unread = self.unread[:count], self.unread[count:]
        return count

    def _stream(self, chunks: Any) -> None:
        """Makes each chunk while the one before is sent, and stops when the client has gone."""
        # A file needs the database no more. Other streams may still be reading from it.
        on_leaving = connections.close_all if isinstance(chunks, _File) else lambda: None
        sending = None
        for chunk in chunks:
            if sending and not self._wait(sending, on_leaving):
                return
            sending = self._submit(self._send_chunk(chunk))
        if sending:
            self._wait(sending, on_leaving)

    def _submit(self, coroutine: Coroutine[Any, Any, Any]) -> Future[Any]:
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop)

    def _wait(self, future: Future[Any], on_leaving: Callable[[], None]) -> Any:
        if self.pooled:
            began = time.monotonic()
            wait([future], SLOW_SECONDS)
            self.waited += time.monotonic() - began
            if self.waited >= SLOW_SECONDS:
                self.pool.add_thread()
                self.pooled = False
                on_leaving()
        return future.result()

    async def finish(self) -> None:
        """Sends what the app has left, for which no thread need wait."""
        try:
            await self._send(await asyncio.wrap_future(self.rest))
            del self.rest  # Django's request refers to us, and lives until the garbage collector runs.
        finally:
            if self.watcher:
                self.watcher.cancel()
        # Closing a socket with unread bytes resets it, and a client that is still sending loses the answer.
        with suppress(OSError):
            async with asyncio.timeout(LINGER_SECONDS[0]):
                while self.more_body:
                    await self._receive(LINGER_SECONDS[1])
        await self.send({"type": "http.response.body"})

    async def _receive(self, seconds: float) -> bytes:
        async with asyncio.timeout(seconds):
            message = await self.receive()
        if message["type"] == "http.disconnect":
            raise ConnectionResetError("The client has gone.")
        self.more_body = message["more_body"]
        return bytes(message["body"])

    async def _send(self, data: bytes) -> None:
        if self.head:
            head, self.head = self.head, None
            await self.send(head)
        for start in range(0, len(data), PIECE_BYTES):
            piece = data[start : start + PIECE_BYTES]
            await self.send({"type": "http.response.body", "body": piece, "more_body": True})

    async def _send_chunk(self, chunk: bytes) -> bool:
        """Says whether the client is still there."""
        await self._send(chunk)
        self.watcher = self.watcher or self.loop.create_task(self._watch())
        return not self.watcher.done()

    async def _watch(self) -> None:
        while (await self.receive())["type"] != "http.disconnect":
            pass
