"""Asking for a change to many pictures, waiting for it, and telling how it went."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from retrieval.models import Collection, Job
from retrieval.services import changes
from retrieval.services.accounts import Role
from retrieval.services.changes import Change, Outcome

from .base import own_url, page, previous_url


def untold_key(collection: Collection) -> str:
    """Under this, a session keeps the page of a change whose end its user has not seen."""
    return f"change {collection.uid}"


def make(request: HttpRequest, collection: Collection, change: Change, then: str = "") -> HttpResponse:
    """Ends on the page `then`, or else on the one that the form was on."""
    then = then or previous_url(request)
    answer = changes.request(collection, change)
    if isinstance(answer, Job):
        url = reverse("change", args=[collection.slug, answer.pk], query={"next": then})
        request.session[untold_key(collection)] = url
        return redirect(url)
    return _tell(request, collection, answer, then)


@page(Role.EDITOR)
def wait(request: HttpRequest, collection: Collection, job_id: int) -> HttpResponse:
    job = collection.jobs.filter(kind=changes.KIND, pk=job_id).defer("params").first()
    if job and job.is_open:
        return render(request, "change.html", {"collection": collection, "job": job})
    request.session.pop(untold_key(collection), None)
    then = own_url(request, request.GET.get("next", ""))
    if job is None:
        messages.error(request, "How a change went is kept for a day.")
        return redirect(then)
    if job.state == Job.State.DONE:
        return _tell(request, collection, Outcome.model_validate(job.result), then)
    messages.error(request, f"Nothing was changed. {job.error}")
    return redirect(then)


def _tell(request: HttpRequest, collection: Collection, outcome: Outcome, then: str) -> HttpResponse:
    undo_url = ""
    if outcome.label_change:
        undo_url = reverse("undo", args=[collection.slug, outcome.label_change])
    if outcome.binned_in:
        undo_url = reverse("bin-restore", args=[collection.slug], query={"revision": outcome.binned_in})
    if outcome.problems is None:
        messages.success(request, outcome.message, extra_tags=undo_url)
        return redirect(then)
    change = collection.label_changes.filter(pk=outcome.label_change or 0).first()
    moves = change.moves if change else []
    given = collection.categories.filter(id__in={after for _, _, after, _ in moves})
    context = {"collection": collection, "outcome": outcome, "given": given, "undo_url": moves and undo_url}
    return render(request, "labels_report.html", context)
