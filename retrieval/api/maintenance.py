from typing import Any

from django.http import HttpRequest, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from ninja import File, Form, Router, Schema, Status, UploadedFile
from pydantic import AwareDatetime

from retrieval import transfers
from retrieval.models import Job
from retrieval.services import categories, collections, learned, upgrades
from retrieval.services.accounts import Role
from retrieval.services.maintenance import census, recompute, restore_upload, verify
from retrieval.work import jobs, workers

from .base import Id, allow
from .jobs import JobOut

router = Router(auth=allow(Role.ADMINISTRATOR))


class RecomputeIn(Schema):
    descriptor: str | None = None
    all: bool = False


class CollectionRecomputeIn(RecomputeIn):
    category: str | None = None
    image_ids: list[Id] | None = None


class WorkerOut(Schema):
    name: str
    threads: int
    rate: float
    seen_at: AwareDatetime


class ModelIn(Schema):
    enabled: bool


class ModelOut(ModelIn):
    name: str
    title: str
    download_mb: int
    optional: bool
    status: str
    percent: int
    error: str


class VerifyIn(Schema):
    repair: bool = False


class JobResult(JobOut):
    result: dict[str, Any] | None


@router.get("/collections/{slug}/features", response=census.Census)
def count_features(request: HttpRequest, slug: str) -> census.Census:
    return census.take(collections.by_slug(slug))


@router.post("/collections/{slug}/recompute", response={202: JobOut})
def recompute_collection(request: HttpRequest, slug: str, body: CollectionRecomputeIn) -> Status[Job]:
    """Missing, outdated and failed features or, with `all`, every one. The other fields narrow it."""
    collection = collections.by_slug(slug)
    category = None if body.category is None else categories.find(collection, body.category).pk
    job = recompute.start(
        collection, body.descriptor, everything=body.all, category=category, images=body.image_ids
    )
    return Status(202, job)


@router.post("/recompute", response={202: JobOut})
def recompute_everywhere(request: HttpRequest, body: RecomputeIn) -> Status[Job]:
    return Status(202, recompute.start(None, body.descriptor, everything=body.all))


@router.post("/jobs/{int:job_id}/retry", response={202: JobOut})
def retry_job(request: HttpRequest, job_id: int) -> Status[Job]:
    job = get_object_or_404(Job.objects.defer("result"), pk=job_id)
    jobs.retry(job)
    job.refresh_from_db()
    return Status(202, job)


@router.get("/workers", response=list[WorkerOut])
def list_workers(request: HttpRequest) -> Any:
    """Those that are alive. `rate` is in pictures a second."""
    return workers.alive()


@router.get("/models", response=list[ModelOut])
def list_models(request: HttpRequest) -> Any:
    return learned.overview()


@router.put("/models/{name}", response=ModelOut)
def switch_model(request: HttpRequest, name: str, body: ModelIn) -> Any:
    upgrades.switch_model(name, on=body.enabled)
    return next(model for model in learned.overview() if model["name"] == name)


@router.get("/export", openapi_extra={"responses": {200: {"content": {"application/zip": {}}}}})
def download_backup(request: HttpRequest, collection: str | None = None) -> StreamingHttpResponse:
    """Of everything, or of the collection with that slug. `MISSING.txt` in it names any lost files."""
    return transfers.backup_download(None if collection is None else collections.by_slug(collection))


@router.post("/restore", response={202: JobOut})
def restore_backup(
    request: HttpRequest, file: File[UploadedFile], with_users: Form[bool] = False
) -> Status[Job]:
    """An installation in use gets the backup's users and tokens only with `with_users`."""
    return Status(202, restore_upload.start(file, with_users, request.user.get_username()))


@router.get("/restore/{int:job_id}", response=JobResult)
def get_restore(request: HttpRequest, job_id: int) -> Job:
    """Once it is done, `result` is what `cbir restore --json` prints."""
    return get_object_or_404(Job, pk=job_id, kind=restore_upload.KIND)


@router.post("/verify", response={202: JobOut})
def start_verifying(request: HttpRequest, body: VerifyIn) -> Status[Job]:
    return Status(202, verify.start(body.repair))


@router.get("/verify/{int:job_id}", response=JobResult)
def get_verification(request: HttpRequest, job_id: int) -> Job:
    """Once it is done, `result` is what `cbir verify --json` prints, with the first 1,000 findings."""
    return get_object_or_404(Job, pk=job_id, kind=verify.KIND)
