from typing import Any

from django.http import HttpRequest, StreamingHttpResponse
from ninja import File, Form, Router, Schema, UploadedFile

from retrieval.services import changes, collections, label_sheets
from retrieval.services.accounts import Role
from retrieval.transfers import csv_download, uploaded_sheet

from .base import allow, caller
from .changes import ChangeOut

router = Router()


class Problem(Schema):
    line: int
    name: str
    reason: str


class ImportOut(ChangeOut):
    problems: list[Problem]


@router.post("/collections/{slug}/labels.csv", response=ImportOut, auth=allow(Role.EDITOR))
def import_labels(
    request: HttpRequest, slug: str, file: File[UploadedFile], encoding: Form[str] = ""
) -> dict[str, Any]:
    name, data = uploaded_sheet(file)
    change = label_sheets.ImportLabels(name=name, data=data, encoding=encoding)
    record = changes.apply(collections.by_slug(slug), change, caller(request))
    return ChangeOut.from_orm(record).dict() | (record.report or {})


@router.get("/collections/{slug}/labels.csv")
def export_labels(request: HttpRequest, slug: str) -> StreamingHttpResponse:
    return csv_download(f"{slug}-labels.csv", label_sheets.export_csv(collections.by_slug(slug)))
