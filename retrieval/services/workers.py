"""Which workers are alive, and how fast they are going."""

import os
import socket
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error
from django.db.models import QuerySet
from django.db.models.functions import Now

from retrieval.models import Worker

from . import background, leases

_finished: deque[tuple[float, int]] = deque(maxlen=64)


def alive() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=Now() - leases.TERM)


def count_finished(pictures: int) -> None:
    _finished.append((time.monotonic(), pictures))


def give_way() -> None:
    """Searches go before extraction. On Linux this holds for the calling thread, and those that it starts."""
    if hasattr(os, "nice"):
        os.nice(10)


@contextmanager
def on_duty() -> Iterator[None]:
    """Shows this process as a worker, and keeps its leases."""
    name = f"{socket.gethostname()}:{os.getpid()}"

    def heartbeat() -> None:
        leases.renew()
        state = {"seen_at": Now(), "threads": settings.WORKER_THREADS, "rate": _rate()}
        Worker.objects.update_or_create(name=name, defaults=state)

    try:
        with background.repeating(heartbeat, leases.TERM.total_seconds() / 6):
            yield
    finally:
        with suppress(Error):
            Worker.objects.filter(name=name).delete()


def _rate() -> float:
    now = time.monotonic()
    recent = [entry for entry in list(_finished) if entry[0] > now - 20]
    return sum(count for _, count in recent[1:]) / (now - recent[0][0]) if len(recent) > 2 else 0
