from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from retrieval.models import Job
from retrieval.services.accounts import Role
from retrieval.work import jobs

from .base import back, page


@page(Role.VIEWER)
def progress(request: HttpRequest, job_id: int) -> HttpResponse:
    """Polled by the page that shows the job, which reloads when the job is over."""
    job = Job.objects.filter(pk=job_id, state__in=Job.OPEN).defer("result", "params").first()
    return (
        render(request, "parts/job.html", {"job": job})
        if job
        else HttpResponse(headers={"HX-Refresh": "true"})
    )


@page(Role.EDITOR, "POST")
def cancel(request: HttpRequest, job_id: int) -> HttpResponse:
    stopped = jobs.cancel(get_object_or_404(Job, pk=job_id), request.user)
    return back(request, "Cancelled." if stopped else "It had already ended.")
