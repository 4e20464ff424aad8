"""Runs a Celery worker for each queue as a child process, and starts it again when it dies."""

import logging
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from .queues import Queue

logger = logging.getLogger(__name__)

# How long a worker that is told to stop has for the work in hand.
GRACE_SECONDS = 10


@contextmanager
def run_workers(queues: Iterable[Queue]) -> Iterator[None]:
    stop = threading.Event()
    with ThreadPoolExecutor(len(Queue)) as watchers:
        try:
            watchers.map(partial(_keep_running, stop), set(queues))
            yield
        finally:
            stop.set()


def _keep_running(stop: threading.Event, queue: Queue) -> None:
    while not stop.is_set():
        try:
            outcome = f"ended with status {_run_child(stop, queue)}"
        except OSError as error:
            outcome = f"could not start: {error}"
        if not stop.wait(0.5):
            logger.warning("The worker for %s %s. Starting another.", queue, outcome)


def _run_child(stop: threading.Event, queue: Queue) -> int:
    # In a process group of its own, Ctrl-C reaches it only once: when its standard input closes. Not in a
    # session of its own: Linux shares the processor evenly among sessions, whatever their priorities.
    command = [sys.executable, "-P", "-m", "cbirsite.worker", queue]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0)
    while child.poll() is None and not stop.wait(0.2):
        pass
    try:
        child.communicate(timeout=GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
    return child.wait()
