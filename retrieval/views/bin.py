"""Pictures that are out of the collection: deleted ones, and those that could not be read."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from retrieval.models import Collection, Image, Job
from retrieval.services import deletion
from retrieval.services.accounts import Role
from retrieval.services.changes import Bin, Restore, count_pictures

from . import changes
from .base import back, numbers, page
from .paging import page_of
from .selection import selected_ids


@page(Role.EDITOR)
def bin(request: HttpRequest, collection: Collection) -> HttpResponse:
    job = collection.jobs.filter(kind=deletion.EMPTY_BIN, state__in=Job.OPEN).first()
    binned = collection.images.filter(status=Image.Status.BINNED)
    return render(request, "bin.html", {"collection": collection, "job": job, **page_of(request, binned)})


@page(Role.EDITOR, "POST")
def restore(request: HttpRequest, collection: Collection) -> HttpResponse:
    ids = selected_ids(request, collection.images.filter(status=Image.Status.BINNED))
    return changes.make(request, collection, Restore(ids=ids))


@page(Role.ADMINISTRATOR, "POST")
def empty(request: HttpRequest, collection: Collection) -> HttpResponse:
    deletion.start_emptying_bin(collection, *numbers(request.POST, "seen")[:1])
    return back(request)


@page(Role.EDITOR, "GET", "POST")
def set_aside(request: HttpRequest, collection: Collection) -> HttpResponse:
    failed = collection.images.filter(status=Image.Status.FAILED)
    if request.method == "GET":
        return render(request, "set_aside.html", {"collection": collection, **page_of(request, failed)})
    if "retry" in request.POST:
        return back(request, f"Trying {count_pictures(failed.retry())} again.")
    return changes.make(request, collection, Bin(ids=selected_ids(request, failed)))
