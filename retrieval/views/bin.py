"""Pictures that are out of the collection: deleted ones, and those that could not be read."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from retrieval.models import Collection, Image, Job
from retrieval.services import deletion
from retrieval.services.accounts import Role
from retrieval.services.changes import Bin, Restore, pictures

from . import changes
from .base import back, numbers, page
from .paging import page_of


@page(Role.EDITOR)
def bin(request: HttpRequest, collection: Collection) -> HttpResponse:
    paging, images = page_of(request, collection.images.filter(status=Image.Status.BINNED))
    job = collection.jobs.filter(kind=deletion.EMPTY_BIN, state__in=Job.OPEN).first()
    return render(
        request, "bin.html", {"collection": collection, "page": paging, "images": images, "job": job}
    )


@page(Role.EDITOR, "POST")
def restore(request: HttpRequest, collection: Collection) -> HttpResponse:
    """The posted ids, the whole bin, or what went there in one revision."""
    ids = numbers(request.POST, "id")
    binned = collection.images.filter(status=Image.Status.BINNED).values_list("id", flat=True)
    ids += binned if "all" in request.POST else binned.filter(revision__in=numbers(request.GET, "revision"))
    return changes.make(request, collection, Restore(ids=ids))


@page(Role.ADMINISTRATOR, "POST")
def empty(request: HttpRequest, collection: Collection) -> HttpResponse:
    deletion.start_emptying_bin(collection, *numbers(request.POST, "seen")[:1])
    return back(request)


@page(Role.EDITOR, "GET", "POST")
def set_aside(request: HttpRequest, collection: Collection) -> HttpResponse:
    failed = collection.images.filter(status=Image.Status.FAILED)
    if request.method == "GET":
        paging, images = page_of(request, failed)
        return render(request, "set_aside.html", {"collection": collection, "page": paging, "images": images})
    if "retry" in request.POST:
        return back(request, f"Trying {pictures(failed.retry())} again.")
    return changes.make(request, collection, Bin(ids=list(failed.values_list("id", flat=True))))
