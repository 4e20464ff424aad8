from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from retrieval import limits
from retrieval.errors import UserError
from retrieval.models import Collection, Image, Job
from retrieval.services import collections, deletion, ingest, renditions
from retrieval.services.accounts import Role
from retrieval.services.filters import ImageFilter
from retrieval.transfers import original_download, uploaded_sources

from .base import Id, allow
from .jobs import JobOut

router = Router()


class ImageOut(Schema):
    id: int
    name: str
    category: str | None = Field(None, validation_alias="category.name")
    sha256: str
    size: int
    width: int
    height: int
    format: str
    frames: int
    added_at: datetime
    error: str


class Listing(ImageFilter):
    status: Literal["live", "failed", "binned"] = "live"
    after: int = Field(0, ge=0, lt=2**63, description="The last id of the page before.")
    limit: int = Field(100, ge=1, le=limits.RESULTS)


class ImageList(Schema):
    count: int
    images: list[ImageOut]


class Upload(Schema):
    category: str = Field("", description="The category of all, instead of their folders.")
    paths: list[str] = Field([], description="Each file's relative path, as in `horse/701.jpg`.")
    by_folder: bool = Field(True, description="Take the folder that a file lies in for its category.")


class Refusal(Schema):
    name: str
    reason: str


class UploadReport(Schema):
    added: int
    skipped: int
    binned: int = Field(..., description="How many of the skipped are in the bin.")
    failed: list[Refusal]
    ids: list[int] = Field(..., description="Of the added.")


class StrictFilter(ImageFilter, extra="forbid"):
    """A key that is not known is refused: passed over, it would select every picture."""


class Selection(Schema):
    ids: list[Id] | None = None
    filter: StrictFilter | None = Field(None, description="Instead of ids: every picture that matches.")

    def resolve(self, collection: Collection) -> list[int]:
        if (self.ids is None) == (self.filter is None):
            raise UserError("Give either ids or a filter.")
        return (
            list(self.filter.images(collection).values_list("id", flat=True))
            if self.filter
            else self.ids or []
        )


class Ids(Schema):
    ids: list[Id]


class Moved(Schema):
    moved: int


@router.post("/collections/{slug}/images", response=UploadReport, auth=allow(Role.EDITOR))
def add_images(
    request: HttpRequest, slug: str, files: File[list[UploadedFile]], form: Form[Upload]
) -> dict[str, Any]:
    """Pictures or ZIPs. They are stored for good when this answers, and searchable soon after."""
    labels = ingest.Labels(form.category, form.by_folder)
    report = ingest.add_files(collections.by_slug(slug), uploaded_sources(files, form.paths), labels)
    return vars(report) | {"added": len(report.added), "ids": report.added}


@router.get("/collections/{slug}/images", response=ImageList)
def list_images(request: HttpRequest, slug: str, listing: Query[Listing]) -> dict[str, Any]:
    images = listing.images(collections.by_slug(slug), Image.Status[listing.status.upper()])
    ids = list(
        images.filter(id__gt=listing.after).order_by("id").values_list("id", flat=True)[: listing.limit]
    )
    rows = Image.objects.filter(id__in=ids).select_related("category").order_by("id")
    return {"count": images.count(), "images": rows}


@router.get("/images/{int:image_id}", response=ImageOut)
def get_image(request: HttpRequest, image_id: int) -> Image:
    return get_object_or_404(Image, pk=image_id)


@router.get("/images/{int:image_id}/original")
def get_original(request: HttpRequest, image_id: int) -> HttpResponse:
    return original_download(get_image(request, image_id))


@router.get("/images/{int:image_id}/thumbnail")
def get_thumbnail(request: HttpRequest, image_id: int) -> HttpResponse:
    return HttpResponse(renditions.get(get_image(request, image_id).sha256), content_type="image/jpeg")


@router.post("/collections/{slug}/bin", response=Moved, auth=allow(Role.EDITOR))
def move_to_bin(request: HttpRequest, slug: str, body: Selection) -> dict[str, int]:
    collection = collections.by_slug(slug)
    return {"moved": deletion.to_bin(collection, body.resolve(collection))}


@router.post("/collections/{slug}/bin/restore", response=Moved, auth=allow(Role.EDITOR))
def restore_from_bin(request: HttpRequest, slug: str, body: Ids) -> dict[str, int]:
    return {"moved": deletion.restore(collections.by_slug(slug), body.ids)}


@router.delete("/collections/{slug}/bin", response={202: JobOut}, auth=allow(Role.ADMINISTRATOR))
def empty_bin(request: HttpRequest, slug: str) -> Status[Job]:
    return Status(202, deletion.start_emptying_bin(collections.by_slug(slug)))
