"""Threads that do one thing again and again, through any outage."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import close_old_connections, connection

from retrieval.outages import first_line

logger = logging.getLogger(__name__)


def repeat(
    action: Callable[[], object], seconds: float, stop: threading.Event, wake: threading.Event | None = None
) -> threading.Thread:
    """Calls `action` on a thread of its own every so many seconds, or sooner when `wake` is set."""

    def loop() -> None:
        last_error = ""
        while not stop.is_set():
            try:
                close_old_connections()
                action()
                last_error = ""
            except Exception as error:
                # The database, the broker or the storage is away. Say so once, and try again.
                if str(error) != last_error:
                    logger.warning("%s will be tried again: %s", action.__name__, first_line(error))
                last_error = str(error)
            if (wake or stop).wait(seconds) and wake:
                wake.clear()
        connection.close()

    thread = threading.Thread(target=loop, name=action.__name__, daemon=True)
    thread.start()
    return thread


@contextmanager
def repeating(action: Callable[[], object], seconds: float) -> Iterator[None]:
    stop = threading.Event()
    thread = repeat(action, seconds, stop)
    try:
        yield
    finally:
        stop.set()
        thread.join(timeout=5)
