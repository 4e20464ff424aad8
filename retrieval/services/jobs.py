"""Long work that runs in the background, with progress, and survives a crash."""

import logging
import time
from collections.abc import Callable, Mapping
from typing import Any

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db import InterfaceError, OperationalError
from django.db.models import QuerySet
from django.utils import timezone

from retrieval.errors import UserError
from retrieval.models import Collection, Job

from . import leases

logger = logging.getLogger(__name__)

Progress = Callable[[int, int], None]
# Does the job and returns its result as JSON data. After a crash it is called again from the start.
Handler = Callable[[Job, Progress], Any]

# The kinds that only an administrator can start, or cancel.
ADMINISTRATIVE = ("delete-collection", "empty-bin", "recompute", "export", "restore", "verify")


class InterruptedJobError(Exception):
    """Raised out of `progress` when the job was cancelled or its worker is stopping."""


def start(kind: str, collection: Collection | None, **params: Any) -> Job:
    """Queues a job, unless the same one is under way."""
    same = Job.objects.filter(kind=kind, collection=collection, state__in=Job.OPEN)
    return next((job for job in same if job.params == params), None) or Job.objects.create(
        kind=kind, collection=collection, params=params
    )


def cancel(job: Job, user: User | AnonymousUser) -> None:
    if job.kind in ADMINISTRATIVE and not user.is_superuser:
        raise PermissionDenied("Only an administrator can cancel this job.")
    close(job, Job.State.CANCELLED)


def waiting() -> QuerySet[Job]:
    return leases.free(Job.objects.filter(state__in=Job.OPEN)).order_by("id")


def run_next(
    handlers: Mapping[str, Handler],
    stopping: Callable[[], bool] = lambda: False,
    only: Job | None = None,
    watch: Progress = lambda done, total: None,
) -> bool:
    """Runs the oldest waiting job, or `only` that one, and says whether there was one to run."""
    with leases.take(waiting().filter(pk=only.pk) if only else waiting(), 1) as taken:
        for job in taken:
            try:
                _run(job, handlers[job.kind], stopping, watch)
            except InterruptedJobError:
                pass
            except UserError as error:
                close(job, Job.State.FAILED, error=str(error))
            except (OSError, OperationalError, InterfaceError):
                raise  # An outage. The job stays open and is taken up again.
            except Exception as error:
                logger.exception("Job %s failed", job)
                close(job, Job.State.FAILED, error=f"{type(error).__name__}: {error}")
    return bool(taken)


def _run(job: Job, handler: Handler, stopping: Callable[[], bool], watch: Progress) -> None:
    if job.attempts >= leases.MAX_ATTEMPTS:
        raise UserError(f"A worker stopped on this job {job.attempts} times in a row.")
    row = Job.objects.filter(pk=job.pk, state__in=Job.OPEN)
    job.revision = job.collection.revision if job.collection else 0
    row.update(state=Job.State.RUNNING, revision=job.revision)
    reported = 0.0

    def progress(done: int, total: int) -> None:
        nonlocal reported
        job.done, job.total = done, total
        watch(done, total)
        if time.monotonic() - reported > 0.5:
            reported = time.monotonic()
            if stopping() or not row.update(done=done, total=total):
                raise InterruptedJobError

    result = handler(job, progress)
    close(job, Job.State.DONE, result=result, done=job.total, total=job.total)


def close(job: Job, state: Job.State, **fields: Any) -> None:
    Job.objects.filter(pk=job.pk, state__in=Job.OPEN).update(
        state=state, finished_at=timezone.now(), **fields
    )
