from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Router, Schema

from retrieval.models import Job
from retrieval.services.accounts import Role
from retrieval.work import jobs

from .base import allow

router = Router()


class JobOut(Schema):
    id: int
    kind: str
    state: Job.State
    done: int
    total: int
    error: str


@router.get("/jobs/{int:job_id}", response=JobOut)
def get_job(request: HttpRequest, job_id: int) -> Job:
    return get_object_or_404(Job.objects.defer("result", "params"), pk=job_id)


@router.post("/jobs/{int:job_id}/cancel", response=JobOut, auth=allow(Role.EDITOR))
def cancel_job(request: Any, job_id: int) -> Job:
    jobs.cancel(get_job(request, job_id), request.auth)
    return get_job(request, job_id)
