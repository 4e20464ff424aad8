"""Long work that runs in the background, with progress, and survives a crash."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from retrieval.errors import UserError
from retrieval.models import Collection, Job

from . import leases
from .outages import OUTAGES

logger = logging.getLogger(__name__)

Progress = Callable[[int, int], None]
# Does the job and returns its result as JSON data. After a crash it is called again from the start.
Handler = Callable[[Job, Progress], Any]

# The kinds that only an administrator can start, or cancel.
ADMINISTRATIVE = ("delete-collection", "empty-bin", "recompute", "restore", "verify")


class InterruptedJobError(Exception):
    """Raised out of `progress` when the job was cancelled or taken over, or its worker is stopping."""


def start(kind: str, collection: Collection | None, **params: Any) -> Job:
    """Queues a job, unless the same one is under way."""
    same = Job.objects.filter(kind=kind, collection=collection, state__in=Job.OPEN)
    return next((job for job in same if job.params == params), None) or Job.objects.create(
        kind=kind, collection=collection, params=params, revision=collection.revision if collection else 0
    )


def cancel(job: Job, user: User | AnonymousUser) -> bool:
    if job.kind in ADMINISTRATIVE and not user.is_superuser:
        raise PermissionDenied("Only an administrator can cancel this job.")
    return close(job, Job.State.CANCELLED)


def waiting(kinds: Iterable[str]) -> QuerySet[Job]:
    return leases.free(Job.objects.filter(state__in=Job.OPEN, kind__in=kinds)).order_by("id")


def run_next(
    handlers: Mapping[str, Handler],
    stopping: Callable[[], bool] = lambda: False,
    only: Job | None = None,
    watch: Progress = lambda done, total: None,
) -> bool:
    """Runs the oldest waiting job that has a handler here, or `only` that one. Says whether there was one."""
    queue = waiting(handlers)
    with leases.take(queue.filter(pk=only.pk) if only else queue, 1) as lease:
        for job in lease.rows:
            try:
                result = _run(lease, handlers[job.kind], stopping, watch)
                _record(lease, **_ending(Job.State.DONE), result=result, done=job.total, total=job.total)
            except InterruptedJobError:
                pass
            except OUTAGES:
                raise  # An outage. The job stays open and is taken up again.
            except Exception as error:
                if Job.objects.filter(pk=job.pk, state__in=Job.OPEN).exists():  # It goes with its collection.
                    _record(lease, **_ending(Job.State.FAILED), error=describe_failure(job, error))
    return bool(lease.rows)


def describe_failure(job: Job, error: Exception) -> str:
    """The line that a failed job shows. An error that is not the user's is logged too."""
    if isinstance(error, UserError):
        return str(error)
    logger.error("Job %s failed", job, exc_info=error)
    return f"{type(error).__name__}: {error}"


def close(job: Job, state: Job.State, **fields: Any) -> bool:
    """Says whether it was still open."""
    return bool(Job.objects.filter(pk=job.pk, state__in=Job.OPEN).update(**_ending(state), **fields))


def _run(lease: leases.Lease[Job], handler: Handler, stopping: Callable[[], bool], watch: Progress) -> Any:
    [job] = lease.rows
    if job.attempts >= leases.MAX_ATTEMPTS:
        raise UserError(f"A worker stopped on this job {job.attempts} times in a row.")
    job.revision = job.collection.revision if job.collection else 0
    if not _record(lease, state=Job.State.RUNNING, revision=job.revision):
        raise InterruptedJobError
    reported = 0.0

    def progress(done: int, total: int) -> None:
        nonlocal reported
        job.done, job.total = done, total
        watch(done, total)
        if time.monotonic() - reported > 0.5:
            reported = time.monotonic()
            if stopping() or not _record(lease, done=done, total=total):
                raise InterruptedJobError

    return handler(job, progress)


@transaction.atomic
def _record(lease: leases.Lease[Job], **fields: Any) -> bool:
    """Writes to the job's row and says so, unless it was closed or has gone to another worker."""
    ours = [job for job in lease.held([job.pk for job in lease.rows]) if job.is_open]
    lease.extend(ours, **fields)
    return bool(ours)


def _ending(state: Job.State) -> dict[str, Any]:
    return {"state": state, "finished_at": timezone.now()}
