"""Runs the Celery worker as a child process, and starts it again when it dies."""

import logging
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


@contextmanager
def worker() -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=_watch, args=(stop,))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _watch(stop: threading.Event) -> None:
    while not stop.is_set():
        # In a session of its own, Ctrl-C reaches it only once: when its standard input closes.
        command = [sys.executable, "-P", "-m", "cbirsite.worker"]
        child = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        while child.poll() is None and not stop.wait(0.2):
            pass
        try:
            child.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
        if not stop.wait(0.5):
            logger.warning("The worker ended with status %s. Starting another.", child.returncode)
