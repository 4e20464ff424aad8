"""Labelling a selection, undoing that, and label files."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from retrieval.errors import UserError
from retrieval.models import Collection
from retrieval.services import labelling, names
from retrieval.services.accounts import Role
from retrieval.services.changes import Bin, ImportLabels, Label, UndoLabels
from retrieval.services.filters import ImageFilter
from retrieval.transfers import csv_download, uploaded_sheet

from . import changes
from .base import numbers, page, values


@page(Role.EDITOR, "POST")
def change_selection(request: HttpRequest, collection: Collection) -> HttpResponse:
    """The selection is the posted ids or, with "all", whatever the query string's filter matches."""
    ids, action = numbers(request.POST, "id"), request.POST.get("action")
    if "all" in request.POST:
        ids = list(ImageFilter.parse(values(request.GET)).images(collection).values_list("id", flat=True))
    if not ids:
        raise UserError("Select some pictures first.")
    if action == "bin":
        return changes.make(request, collection, Bin(ids=ids))
    name = "" if action == "unlabel" else names.checked(request.POST.get("label", ""), "category")
    return changes.make(request, collection, Label(ids=ids, category=name))


@page(Role.EDITOR, "POST")
def undo(request: HttpRequest, collection: Collection, change_id: int) -> HttpResponse:
    return changes.make(request, collection, UndoLabels(change_id=change_id))


@page(Role.EDITOR, "POST")
def import_labels(request: HttpRequest, collection: Collection) -> HttpResponse:
    files = request.FILES.getlist("file")
    if not files:
        raise UserError("Choose a CSV file.")
    (name, data), encoding = uploaded_sheet(files[0]), names.storable(request.POST.get("encoding", ""))
    return changes.make(request, collection, ImportLabels(name=name, data=data, encoding=encoding))


@page(Role.VIEWER)
def export_labels(request: HttpRequest, collection: Collection) -> HttpResponseBase:
    return csv_download(f"{collection.slug}-labels.csv", labelling.export_csv(collection))
