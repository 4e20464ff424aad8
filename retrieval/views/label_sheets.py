"""Importing and exporting labels as a CSV file."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from retrieval.errors import UserError
from retrieval.models import Collection
from retrieval.services import label_sheets, names
from retrieval.services.accounts import Role
from retrieval.transfers import csv_download, uploaded_sheet

from . import changes
from .base import page


@page(Role.EDITOR, "POST")
def import_labels(request: HttpRequest, collection: Collection) -> HttpResponse:
    files = request.FILES.getlist("file")
    if not files:
        raise UserError("Choose a CSV file.")
    (name, data), encoding = uploaded_sheet(files[0]), names.storable(request.POST.get("encoding", ""))
    return changes.make(
        request, collection, label_sheets.ImportLabels(name=name, data=data, encoding=encoding)
    )


@page(Role.EDITOR)
def report(request: HttpRequest, collection: Collection, change_id: int) -> HttpResponse:
    change = get_object_or_404(collection.changes.defer("effects"), pk=change_id, report__isnull=False)
    return render(request, "label_sheet_report.html", {"collection": collection, "change": change})


@page(Role.VIEWER)
def export_labels(request: HttpRequest, collection: Collection) -> HttpResponseBase:
    return csv_download(f"{collection.slug}-labels.csv", label_sheets.export_csv(collection))
