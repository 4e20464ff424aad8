from contextlib import suppress

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from retrieval.errors import NotFoundError
from retrieval.services import access
from retrieval.services.access.accounts import Role
from retrieval.work import jobs

from .base import page, redirect_back


@page(Role.VIEWER)
def progress(request: HttpRequest, job_id: int) -> HttpResponse:
    """A job's progress bar. The page that shows the job polls it, and reloads when the job is over."""
    with suppress(NotFoundError):
        if (job := access.get_job(request.user, job_id)).is_open:
            return render(request, "parts/job.html", {"job": job})
    return HttpResponse(headers={"HX-Refresh": "true"})


@page(Role.EDITOR, "POST")
def cancel(request: HttpRequest, job_id: int) -> HttpResponse:
    stopped = jobs.cancel(access.get_job(request.user, job_id), request.user)
    return redirect_back(request, "Cancelled." if stopped else "It had already ended.")
