"""Starting a scan, and the frame in which every tool shows its own."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers

from retrieval.errors import UserError
from retrieval.models import Collection, Job
from retrieval.services.access.accounts import Role
from retrieval.services.curation import KINDS, copies, scans
from retrieval.services.features import progress

from ..base import page, redirect_back, whole_numbers

GROUPS_A_PAGE = 20
# Of a group in a list of groups. Its own page shows them all.
SHOWN_OF_A_GROUP = 30


@page(Role.EDITOR)
def start(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Opens the tool that this collection has most use for."""
    if not collection.images.live().filter(category=None).exists():
        return redirect("duplicates", collection.slug)
    return redirect("suggestions" if collection.categories.exists() else "groups", collection.slug)


@page(Role.EDITOR, "POST")
def look_again(request: HttpRequest, collection: Collection, kind: str) -> HttpResponse:
    if kind not in KINDS:
        raise Http404
    scans.restart(collection, kind)
    return redirect_back(request)


def render_scan(request: HttpRequest, job: Job, template: str, **context: Any) -> HttpResponse:
    """Shows a scan, whose findings are `context["page"]`.

    That nothing was found is said only of the collection as it is: an old scan is made again first.
    """
    collection = job.owner
    outdated = scans.is_outdated(job, reads_labels=job.kind != copies.KIND)
    indexing = progress.pending_pictures(collection).exists()
    if outdated and not indexing and job.state == Job.State.DONE and not context["page"]:
        job = scans.restart(collection, job.kind)
    context |= {"collection": collection, "job": job, "outdated": outdated, "indexing": indexing}
    response = render(request, f"tidy/{template}.html", context)
    add_never_cache_headers(response)  # Back, too, shows things as they are.
    return response


def shown_scan(request: HttpRequest, collection: Collection, kind: str) -> Job:
    """The scan that a form was made from, which need not be the latest."""
    if job := collection.jobs.filter(kind=kind, pk__in=whole_numbers(request.POST, "job")).first():
        return job
    raise UserError(
        "The collection has been looked at again since. Nothing was changed: check this new list."
    )
