"""The pixels: thumbnails, previews, originals, and what the methods see."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import cache_control

from retrieval.models import Image
from retrieval.services import originals, renditions
from retrieval.services.accounts import Role
from retrieval.transfers import original_download
from retrieval.vision import decoding
from retrieval.vision.illustrations import ILLUSTRATIONS

from .base import page

# The address holds the content hash, so what it stands for never changes.
for_good = cache_control(private=True, max_age=365 * 24 * 3600, immutable=True)


@page(Role.VIEWER)
@for_good
def thumbnail(request: HttpRequest, sha256: str) -> HttpResponse:
    return HttpResponse(renditions.get(sha256), content_type="image/jpeg")


@page(Role.VIEWER)
@for_good
def preview(request: HttpRequest, sha256: str) -> HttpResponse:
    return HttpResponse(renditions.get(sha256, originals.PREVIEWS), content_type="image/jpeg")


@page(Role.VIEWER)
def original(request: HttpRequest, image_id: int) -> HttpResponse:
    return original_download(get_object_or_404(Image, pk=image_id))


@page(Role.VIEWER)
@cache_control(private=True, max_age=3600)
def illustration(request: HttpRequest, image_id: int, name: str) -> HttpResponse:
    if name not in ILLUSTRATIONS:
        raise Http404
    picture = decoding.decode(renditions.get(get_object_or_404(Image, pk=image_id).sha256))
    return HttpResponse(decoding.encode_png(ILLUSTRATIONS[name].draw(picture)), content_type="image/png")
