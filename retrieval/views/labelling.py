"""Labelling a selection, undoing that, and label files."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from retrieval.errors import UserError
from retrieval.models import Collection, LabelChange
from retrieval.services import deletion, labelling, names
from retrieval.services.accounts import Role
from retrieval.services.filters import ImageFilter
from retrieval.transfers import csv_download, uploaded_labels

from .base import back, numbers, page, values


def pictures(count: int) -> str:
    return f"{count:,} picture{pluralize(count)}"


def labelled(request: HttpRequest, change: LabelChange, message: str) -> HttpResponse:
    return back(request, message, reverse("undo", args=[change.collection.slug, change.pk]))


def binned(request: HttpRequest, collection: Collection, ids: list[int]) -> HttpResponse:
    moved = deletion.to_bin(collection, ids)
    undo_url = reverse("bin-restore", args=[collection.slug], query={"revision": collection.revision})
    return back(request, f"Moved {pictures(moved)} to the bin.", undo_url)


@page(Role.EDITOR, "POST")
def change_selection(request: HttpRequest, collection: Collection) -> HttpResponse:
    """The selection is the posted ids or, with "all", whatever the query string's filter matches."""
    ids = numbers(request.POST, "id")
    if "all" in request.POST:
        ids = list(ImageFilter.parse(values(request.GET)).images(collection).values_list("id", flat=True))
    if not ids:
        raise UserError("Select some pictures first.")
    if request.POST.get("action") == "bin":
        return binned(request, collection, ids)
    if request.POST.get("action") == "unlabel":
        change = labelling.assign(collection, ids, "")
        return labelled(request, change, f"Removed the label from {pictures(change.count)}.")
    name = names.checked(request.POST.get("label", ""), "category")
    change = labelling.assign(collection, ids, name)
    return labelled(request, change, f"Labelled {pictures(change.count)} “{name}”.")


@page(Role.EDITOR, "POST")
def undo(request: HttpRequest, collection: Collection, change_id: int) -> HttpResponse:
    return back(request, f"Put back the labels of {pictures(labelling.undo(collection, change_id).count)}.")


@page(Role.EDITOR, "POST")
def import_labels(request: HttpRequest, collection: Collection) -> HttpResponse:
    files = request.FILES.getlist("file")
    if not files:
        raise UserError("Choose a CSV file.")
    change, problems = labelling.import_rows(
        collection, uploaded_labels(files[0], request.POST.get("encoding", ""))
    )
    context = {"collection": collection, "change": change, "problems": problems}
    context["given"] = collection.categories.filter(id__in={after for _, _, after, _ in change.moves})
    return render(request, "labels_report.html", context)


@page(Role.VIEWER)
def export_labels(request: HttpRequest, collection: Collection) -> HttpResponseBase:
    return csv_download(f"{collection.slug}-labels.csv", labelling.export_csv(collection))
