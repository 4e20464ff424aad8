from typing import Any

from django.http import HttpRequest, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile

from retrieval.files import single
from retrieval.models import Category, LabelChange
from retrieval.services import categories, collections, labelling
from retrieval.services.accounts import Role
from retrieval.transfers import csv_download, uploaded_sheet

from .base import allow
from .images import Selection

router = Router()


class CategoryIn(Schema):
    name: str


class CategoryOut(CategoryIn):
    id: int


class CategorySize(CategoryOut):
    images: int


class Labelling(Selection):
    category: str | None = Field(..., description="Made if it is new. null removes the label.")


class Problem(Schema):
    line: int
    name: str
    reason: str


class Change(Schema):
    id: int = Field(..., description="For undoing it.")
    count: int
    problems: list[Problem] = []


def _category(slug: str, category_id: int) -> Category:
    return get_object_or_404(collections.by_slug(slug).categories, pk=category_id)


@router.get("/collections/{slug}/categories", response=list[CategorySize])
def list_categories(request: HttpRequest, slug: str) -> list[categories.CategorySize]:
    return categories.sizes(collections.by_slug(slug))


@router.post("/collections/{slug}/categories", response=CategoryOut, auth=allow(Role.EDITOR))
def create_category(request: HttpRequest, slug: str, body: CategoryIn) -> Category:
    return categories.create(collections.by_slug(slug), body.name)


@router.patch(
    "/collections/{slug}/categories/{int:category_id}", response=CategoryOut, auth=allow(Role.EDITOR)
)
def rename_category(request: HttpRequest, slug: str, category_id: int, body: CategoryIn) -> Category:
    """Giving it the name of another category merges it into that one."""
    return categories.rename(_category(slug, category_id), body.name)


@router.delete(
    "/collections/{slug}/categories/{int:category_id}", response={204: None}, auth=allow(Role.EDITOR)
)
def delete_category(request: HttpRequest, slug: str, category_id: int) -> Status[None]:
    """Its pictures stay, unlabelled."""
    categories.delete(_category(slug, category_id))
    return Status(204, None)


@router.post("/collections/{slug}/labels", response=Change, auth=allow(Role.EDITOR))
def label_images(request: HttpRequest, slug: str, body: Labelling) -> LabelChange:
    collection = collections.by_slug(slug)
    return labelling.assign(collection, body.resolve(collection), body.category or "")


@router.post("/collections/{slug}/labels/{int:change_id}/undo", response=Change, auth=allow(Role.EDITOR))
def undo_labelling(request: HttpRequest, slug: str, change_id: int) -> LabelChange:
    return labelling.undo(collections.by_slug(slug), change_id)


@router.post("/collections/{slug}/labels.csv", response=Change, auth=allow(Role.EDITOR))
def import_labels(
    request: HttpRequest, slug: str, file: File[UploadedFile], encoding: Form[str] = ""
) -> dict[str, Any]:
    rows = single.parse_labels(*uploaded_sheet(file), encoding)
    change, problems = labelling.import_rows(collections.by_slug(slug), rows)
    return {"id": change.pk, "count": change.count, "problems": problems}


@router.get("/collections/{slug}/labels.csv")
def export_labels(request: HttpRequest, slug: str) -> StreamingHttpResponse:
    return csv_download(f"{slug}-labels.csv", labelling.export_csv(collections.by_slug(slug)))
