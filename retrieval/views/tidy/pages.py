"""Review pages for what the tidying tools found. Nothing changes until the user says so."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from retrieval.errors import UserError
from retrieval.models import Collection, Image, Job
from retrieval.services import names
from retrieval.services.accounts import Role
from retrieval.services.changes import Bin, LabelEach
from retrieval.services.tidy import HANDLERS, copies, mislabels, proposals, scans

from .. import changes
from ..base import back, numbers, page, page_number

GROUPS_A_PAGE = 20
SHOWN_OF_A_GROUP = 30


@page(Role.EDITOR)
def start(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Opens the tool that this collection has most use for."""
    if not collection.images.live().filter(category=None).exists():
        return redirect("duplicates", collection.slug)
    return redirect("suggestions" if collection.categories.exists() else "groups", collection.slug)


@page(Role.EDITOR, "POST")
def look_again(request: HttpRequest, collection: Collection, kind: str) -> HttpResponse:
    if kind not in HANDLERS:
        raise Http404
    scans.again(collection, kind)
    return back(request)


@page(Role.EDITOR, "GET", "POST")
def duplicates(request: HttpRequest, collection: Collection) -> HttpResponse:
    job = scans.latest(collection, copies.KIND)
    if request.method == "POST":
        _check_shown(request, job)
        # On this page the ticks decide. "All" adds every copy but the best on the other pages.
        groups = copies.groups(collection) if "all" in request.POST else []
        spare = {image.pk for group in groups for image in group.redundant}
        ids = [*spare - set(numbers(request.POST, "shown")), *numbers(request.POST, "id")]
        return changes.make(request, collection, Bin(ids=ids))
    paging = Paginator(copies.group_ids(collection), GROUPS_A_PAGE).get_page(page_number(request))
    outdated = scans.is_outdated(job, reads_labels=False)
    return _render(
        request, job, "duplicates", outdated=outdated, page=paging, groups=copies.groups(collection, paging)
    )


@page(Role.EDITOR, "GET", "POST")
def proposed(request: HttpRequest, collection: Collection, kind: str) -> HttpResponse:
    job = scans.latest(collection, kind)
    found = proposals.open_proposals(job)
    if request.method == "POST":
        _check_shown(request, job)
        return _apply(request, collection, _accepted(request, found))
    if not found and job.state == Job.State.DONE:
        job = scans.current(collection, kind)
    paging = Paginator(found, GROUPS_A_PAGE).get_page(page_number(request))
    # Of a long proposal, show the end: the least sure pictures are the ones that need a look.
    shown = {each.number: each.ids[-SHOWN_OF_A_GROUP:] for each in paging}
    images = Image.objects.in_bulk([pk for ids in shown.values() for pk in ids])
    rows = [(each, [images[pk] for pk in shown[each.number]]) for each in paging]
    return _render(
        request, job, "proposals", page=paging, rows=rows, total=sum(len(each.ids) for each in found)
    )


@page(Role.EDITOR, "GET", "POST")
def mislabelled(request: HttpRequest, collection: Collection) -> HttpResponse:
    job = scans.latest(collection, mislabels.KIND)
    rows = mislabels.open_rows(job)
    if request.method == "POST":
        _check_shown(request, job)
        ticked = set(numbers(request.POST, "id"))
        chosen = mislabels.suspects(job, [row for row in rows if row[0] in ticked])
        return _apply(request, collection, {each.id: each.likelier for each in chosen})
    paging = Paginator(rows, 60).get_page(page_number(request))
    return _render(request, job, "mislabels", page=paging, suspects=mislabels.suspects(job, list(paging)))


def _render(request: HttpRequest, job: Job, template: str, **context: Any) -> HttpResponse:
    shared = {"collection": job.owner, "job": job, "outdated": scans.is_outdated(job)}
    return render(request, f"tidy/{template}.html", shared | context)


def _check_shown(request: HttpRequest, job: Job) -> None:
    if numbers(request.POST, "job") != [job.pk]:
        raise UserError(
            "The collection has been looked at again since. Nothing was changed: check this new list."
        )


def _accepted(request: HttpRequest, found: list[proposals.Proposal]) -> dict[int, str]:
    """The proposals that have a name in the form, or all, less the pictures that were unticked."""
    rejected = set(numbers(request.POST, "shown")) - set(numbers(request.POST, "id"))
    only = numbers(request.POST, "only")
    wanted: dict[int, str] = {}
    for each in found:
        name = names.tidy(
            request.POST.get(f"name-{each.number}", each.category if "all" in request.POST else "")
        )
        if name and (not only or each.number in only):
            wanted |= {pk: name for pk in each.ids if pk not in rejected}
    return wanted


def _apply(request: HttpRequest, collection: Collection, wanted: dict[int, str]) -> HttpResponse:
    if not wanted:
        raise UserError("Nothing was labelled: a picture needs a tick and a category.")
    return changes.make(request, collection, LabelEach(categories=wanted))
