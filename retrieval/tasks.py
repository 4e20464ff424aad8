"""Celery tasks. Each takes its work from the database, so one that is lost or repeated does no harm."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from celery import shared_task
from django.conf import settings
from django.db import close_old_connections

from retrieval.services import (
    background,
    changes,
    extraction,
    housekeeping,
    job_kinds,
    jobs,
    leases,
    startup,
    workers,
)
from retrieval.services.outages import first_line

logger = logging.getLogger(__name__)

stopping = threading.Event()


class _Lane:
    """One sort of work, and how many of this process's threads may do it at once."""

    def __init__(self, width: int, step: Callable[[], object]) -> None:
        self.free, self._step, self._lock = width, step, threading.Lock()
        self._last_error = ""

    def work(self) -> None:
        with self._lock:
            if not self.free:
                return
            self.free -= 1
        try:
            close_old_connections()
            while not stopping.is_set() and self._step():
                self._last_error = ""
        except Exception as error:
            if str(error) != self._last_error:
                logger.warning("Work was interrupted and will be taken up again: %s", first_line(error))
            self._last_error = str(error)
            stopping.wait(1)
        finally:
            with self._lock:
                self.free += 1


_extracting = _Lane(settings.WORKER_THREADS, extraction.extract_next)
_running_jobs = _Lane(2, lambda: jobs.run_next(job_kinds.HANDLERS, stopping.is_set))
# Somebody is waiting for each of these, so they do not queue behind evaluations and scans.
_making_changes = _Lane(1, lambda: jobs.run_next({changes.KIND: changes.run}, stopping.is_set))


@shared_task
def extract_features() -> None:
    # Until the first download ends, pictures wait: they would otherwise be decoded twice.
    if startup.models_settled.is_set():
        _extracting.work()


@shared_task
def run_jobs() -> None:
    _running_jobs.work()


@shared_task
def make_changes() -> None:
    _making_changes.work()


def dispatch() -> None:
    """Sends a task for each idle thread of this worker, if there is work for it."""
    idle = _extracting.free if startup.models_settled.is_set() else 0
    if idle and any(leases.free(queue).exists() for queue in extraction.queues()):
        for _ in range(idle):
            extract_features.apply_async(expires=10)
    if _running_jobs.free and jobs.waiting(job_kinds.HANDLERS).exists():
        run_jobs.apply_async(expires=10)
    elif _making_changes.free and jobs.waiting([changes.KIND]).exists():
        make_changes.apply_async(expires=10)


@contextmanager
def dispatching() -> Iterator[None]:
    """What a worker does beside its tasks."""
    background.repeat(startup.fetch_models, 2, stopping)
    with ExitStack() as stack:
        stack.enter_context(workers.on_duty())
        stack.enter_context(background.repeating(dispatch, 0.25))
        stack.enter_context(background.repeating(housekeeping.tidy, 10))
        yield
