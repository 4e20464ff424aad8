"""The jobs that an administrator follows."""

from retrieval.errors import UserError
from retrieval.models import Job

from . import export, restore, restore_upload

STOPPED = (Job.State.FAILED, Job.State.CANCELLED)


def recent(count: int) -> list[Job]:
    """Those under way, then the last that ended."""
    rows = Job.objects.defer("result", "params").select_related("collection")
    return [
        *rows.filter(state__in=Job.OPEN)[:50],
        *rows.exclude(state__in=Job.OPEN).order_by("-finished_at")[:count],
    ]


def describe_outcome(job: Job) -> tuple[list[str], list[str]]:
    """What a restore did, and what it or a downloaded backup lacks."""
    if job.state == Job.State.DONE and job.kind == restore_upload.KIND:
        report = restore.Report(**job.result or {})
        return report.describe(), report.describe_gaps()
    return [], (job.result or {})["warnings"] if job.kind == export.KIND else []


def can_retry(job: Job) -> bool:
    """An uploaded backup is deleted when its job ends."""
    return job.state in STOPPED and job.kind != restore_upload.KIND


def retry(job: Job) -> None:
    """Opens the job again. A recompute goes on where it stopped."""
    if not can_retry(job):
        raise UserError("Only a job that failed or was cancelled can be retried, and a restore cannot.")
    stopped = Job.objects.filter(pk=job.pk, state__in=STOPPED)
    stopped.update(state=Job.State.QUEUED, error="", finished_at=None, attempts=0)
