"""One page of a long list of images."""

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

from retrieval.models import Image

from .base import page_number

PAGE_SIZE = 120


def page_of(request: HttpRequest, images: QuerySet[Image]) -> tuple[Page, list[Image]]:
    """Skips over ids in an index, and reads whole rows for this page alone."""
    ids = images.order_by("name", "id").values_list("id", flat=True)
    page = Paginator(ids, PAGE_SIZE).get_page(page_number(request))
    rows = Image.objects.select_related("category").in_bulk(list(page))
    return page, [rows[pk] for pk in page if pk in rows]
