"""Runs the Celery worker as a child process, and starts it again when it dies."""

import logging
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)

# How long a worker that is told to stop has for the work in hand.
GRACE_SECONDS = 10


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
        try:
            fate = f"ended with status {_run_child(stop)}"
        except OSError as error:
            fate = f"could not start: {error}"
        if not stop.wait(0.5):
            logger.warning("The worker %s. Starting another.", fate)


def _run_child(stop: threading.Event) -> int:
    # In a process group of its own, Ctrl-C reaches it only once: when its standard input closes. Not in a
    # session of its own: Linux shares the processor evenly among sessions, whatever their priorities.
    command = [sys.executable, "-P", "-m", "cbirsite.worker"]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0)
    while child.poll() is None and not stop.wait(0.2):
        pass
    try:
        child.communicate(timeout=GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
    return child.wait()
