from datetime import datetime
from typing import Any, Literal

from django.http import FileResponse, HttpResponse
from ninja import Field, Query, Router, Schema

from retrieval import limits
from retrieval.models import Image
from retrieval.services import access
from retrieval.services.access import accounts
from retrieval.services.catalogue.filters import ImageFilter
from retrieval.storage import renditions
from retrieval.transfers import original_download

from .base import Request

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


@router.get("/collections/{slug}/images", response=ImageList)
def list_images(request: Request, slug: str, listing: Query[Listing]) -> dict[str, Any]:
    if listing.status == "binned":
        accounts.require_role(request.user, accounts.Role.EDITOR)
    images = listing.images(access.get_collection(request.user, slug), Image.Status[listing.status.upper()])
    ids = list(
        images.filter(id__gt=listing.after).order_by("id").values_list("id", flat=True)[: listing.limit]
    )
    rows = Image.objects.filter(id__in=ids).select_related("category").order_by("id")
    return {"count": images.count(), "images": rows}


@router.get("/images/{int:image_id}", response=ImageOut)
def get_image(request: Request, image_id: int) -> Image:
    return access.get_image(request.user, image_id)


@router.get("/images/{int:image_id}/original")
def get_original(request: Request, image_id: int) -> FileResponse:
    return original_download(get_image(request, image_id))


@router.get("/images/{int:image_id}/thumbnail")
def get_thumbnail(request: Request, image_id: int) -> HttpResponse:
    return HttpResponse(renditions.get(get_image(request, image_id).sha256), content_type="image/jpeg")
