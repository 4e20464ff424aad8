"""One page of a long list of images."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

from retrieval.models import Image
from retrieval.services.catalogue import selection

from .base import page_number

PAGE_SIZE = 120


def paginate(request: HttpRequest, images: QuerySet[Image]) -> dict[str, Any]:
    """A template's `page`, its `images`, and `seen`: the fingerprint that the "all" box sends back.

    It skips over ids in an index, and reads whole rows for this page alone.
    """
    seen = selection.fingerprint(images)
    paginator = Paginator(images.order_by("name", "id").values_list("id", flat=True), PAGE_SIZE)
    paginator.count = seen.size
    page = paginator.get_page(page_number(request))
    rows = Image.objects.select_related("category").in_bulk(list(page))
    return {"page": page, "images": [rows[pk] for pk in page if pk in rows], "seen": str(seen)}
