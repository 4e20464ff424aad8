"""The jobs that an administrator follows."""

from retrieval.models import Job
from retrieval.services.backup import export, restore, restore_upload


def list_recent_jobs(count: int) -> list[Job]:
    """The jobs under way, then the last that ended."""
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
