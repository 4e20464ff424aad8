from ninja import Router, Schema

from retrieval.models import Job
from retrieval.services import access
from retrieval.services.access.accounts import Role
from retrieval.work import jobs

from .base import Request, allow

router = Router()


class JobOut(Schema):
    id: int
    kind: str
    state: Job.State
    done: int
    total: int
    error: str


@router.get("/jobs/{int:job_id}", response=JobOut)
def get_job(request: Request, job_id: int) -> Job:
    return access.get_job(request.user, job_id)


@router.post("/jobs/{int:job_id}/cancel", response=JobOut, auth=allow(Role.EDITOR))
def cancel_job(request: Request, job_id: int) -> Job:
    jobs.cancel(get_job(request, job_id), request.user)
    return get_job(request, job_id)
