"""Tags and filters that every template has."""

from functools import cache
from html import escape
from typing import Any
from urllib.parse import quote

from django import template
from django.contrib.auth.models import User
from django.template import RequestContext
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from retrieval.models import Collection
from retrieval.services.access import accounts
from retrieval.services.access.accounts import Role
from retrieval.services.catalogue.categories import CategorySize
from retrieval.services.catalogue.filters import ImageFilter
from retrieval.services.features import learned_models, progress, upgrades
from retrieval.services.search import Hit
from retrieval.storage import renditions
from retrieval.views.changes import waiting_page_key
from retrieval.work import jobs, workers
from retrieval.work.queues import Queue

register = template.Library()
register.filter(jobs.can_cancel)
register.filter(jobs.can_retry)

_CHIPS = {
    "category": "{}",
    "unlabelled": "Unlabelled",
    "name": "Name has “{}”",
    "min_size": "From {} pixels",
    "max_size": "Up to {} pixels",
    "since": "Added from {}",
    "until": "Added until {}",
    "confirmed": "Confirmed only",
    "min_score": "Score from {}",
    "fold": "Copies folded",
    "palette": "A picked colour",
    "mix": "Weighed by sliders",
}


@register.filter
def can_edit(user: User) -> bool:
    return accounts.has_role(user, Role.EDITOR)


@register.filter
def thumbnail(sha256: str) -> str:
    return f"{_address('thumbnail', '0' * 64).format(sha256)}?v={renditions.VERSION}"


@register.filter
def preview(sha256: str) -> str:
    return f"{_address('preview', '0' * 64).format(sha256)}?v={renditions.VERSION}"


@register.filter
def image_url(image_id: int) -> str:
    return _address("image", "0").format(image_id)


@cache
def _address(route: str, sample: str) -> str:
    """A route's URL as a format string. Reversing it for each of a page's tiles would take far longer."""
    return reverse(route, args=[sample]).replace(sample, "{}")


@register.filter
def percent(share: float) -> int:
    return round(100 * share)


@register.filter
def duration(seconds: int) -> str:
    if seconds < 90:
        return f"{max(round(seconds / 5) * 5, 5)} seconds"
    return f"{round(seconds / 60)} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"


@register.filter
def outline(hit: Hit) -> str:
    """The corners of a confirmed result's matched part, in its own pixels, for an SVG polygon."""
    corners = hit.match.outline * (hit.width, hit.height) if hit.match else ()
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)


@register.filter
def hex_colour(rgb: tuple[int, int, int]) -> str:
    return bytes(rgb).hex()


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name
    )


@register.simple_tag(takes_context=True)
def without(context: RequestContext, name: str, value: str) -> str:
    """This page's query string, less one of a parameter's values, from the first page."""
    query = context.request.GET.copy()
    if name == "like" and query.getlist(name)[:1] == [value]:
        query.pop("box", None)  # It was drawn on that picture.
    query.setlist(name, [each for each in query.getlist(name) if each != value])
    query.pop("page", None)
    return f"?{query.urlencode()}"


@register.inclusion_tag("parts/chips.html", takes_context=True)
def chips(context: RequestContext, chosen: ImageFilter, *unlisted: str) -> dict[str, Any]:
    """Each filter or setting that is on, as a link that takes it off."""
    return {
        "chips": [
            (text.format(value), without(context, name, value))
            for name, text in _CHIPS.items()
            if name not in unlisted and getattr(chosen, "sliders" if name == "mix" else name, None)
            for value in dict.fromkeys(filter(None, context.request.GET.getlist(name)))
        ]
    }


# A thousand categories would take most of a page's time in a template loop, or in format_html.
@register.simple_tag
def category_options(collection: Collection, chosen: list[str] | None = None) -> SafeString:
    names = collection.categories.values_list("name", flat=True)
    return SafeString(
        "".join(f"<option{' selected' * (name in (chosen or ()))}>{escape(name)}</option>" for name in names)
    )


@register.simple_tag
def category_links(sizes: list[CategorySize], chosen: list[str]) -> SafeString:
    link = '<a href="?category={}" aria-current="{}"><span>{}</span> <small>{:,}</small></a>'
    return SafeString(
        "".join(
            link.format(quote(name, safe=""), str(name in chosen).lower(), escape(name), size)
            for _, name, size in sizes
        )
    )


@register.inclusion_tag("parts/status.html", takes_context=True)
def status(context: RequestContext, collection: Collection, polled: bool = False) -> dict[str, Any]:
    """Indexing under way, and anything that holds it up. A page leaves counting all pictures to its poll."""
    whole = progress.get_progress(collection) if polled else None
    pending = whole.pending if whole else progress.pending_pictures(collection).count()
    return {
        "collection": collection,
        "user": context.request.user,
        "pending": pending,
        "seconds_left": whole.seconds_left if whole else progress.estimate_seconds(pending),
        "whole": whole,
        "change_url": context.request.session.get(waiting_page_key(collection)),
        "unlabelled": whole and not pending and collection.images.live().filter(category=None).exists(),
        "models": [
            model for model in learned_models.describe_all() if model["status"] in ("fetching", "unavailable")
        ],
        "upgraded": upgrades.list_changed() if pending else [],
        "no_worker": pending and not workers.alive(Queue.PICTURES).exists(),
    }
