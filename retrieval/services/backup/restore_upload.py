"""Restores an uploaded backup as a job. It waits in the storage, where any worker can read it."""

import time
import uuid
from dataclasses import asdict
from typing import Any, BinaryIO, cast

from django.core.files import File
from django.core.files.storage import default_storage

from retrieval.errors import UserError
from retrieval.files.backup.reading import Reader
from retrieval.models import Job
from retrieval.outages import StorageAwayError
from retrieval.storage import damage
from retrieval.work import jobs

from . import restore

KIND = "restore"
FOLDER = "restoring"


def start(upload: File, with_users: bool = False, signed_in: str = "") -> Job:
    Reader(cast(BinaryIO, upload.file))  # What is no backup at all is refused at once.
    path = default_storage.save(f"{FOLDER}/{time.time():.0f}-{uuid.uuid4().hex}.zip", upload)
    return jobs.start(KIND, None, path=path, with_users=with_users, signed_in=signed_in)


@jobs.register(KIND, administrative=True, retriable=False)  # Its file is deleted when it ends.
def run(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    options = dict(job.params)
    path = options.pop("path")
    if not default_storage.exists(path):
        raise UserError("The uploaded backup is no longer stored. Upload it again.")
    try:
        with default_storage.open(path) as file:
            result = asdict(restore.from_file(cast(BinaryIO, file), progress, **options))
        jobs.close(job, Job.State.DONE, result=result, done=job.total, total=job.total)
    except UserError as error:
        _raise_if_outage(error)
        jobs.close(job, Job.State.FAILED, error=str(error))
        raise
    finally:
        # Only once the job is closed: one that is taken up again needs its file.
        if not Job.objects.filter(pk=job.pk, state__in=Job.OPEN).exists():
            default_storage.delete(path)
    return result


def _raise_if_outage(error: BaseException | None) -> None:
    """Raises the outage behind an error: to zipfile, a silent bucket looks like a damaged archive."""
    while error := error and error.__context__:
        if isinstance(error, StorageAwayError):
            raise StorageAwayError(*error.args)


def discard_abandoned() -> None:
    """Deletes the uploads whose job was cancelled before it began, or never came to be."""
    needed = {job.params["path"] for job in Job.objects.filter(kind=KIND, state__in=Job.OPEN)}
    for path in {f"{FOLDER}/{name}" for name in damage.list_folder(FOLDER)[1]} - needed:
        if path < f"{FOLDER}/{time.time() - 3600:.0f}":  # Its name starts with the time of its upload.
            default_storage.delete(path)
