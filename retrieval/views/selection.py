"""Labelling or binning the pictures that are selected in a grid."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from retrieval.errors import UserError
from retrieval.models import Collection, Image
from retrieval.services import names, selection
from retrieval.services.accounts import Role
from retrieval.services.changes import Bin, Label
from retrieval.services.filters import ImageFilter

from . import changes
from .base import numbers, page, values


def selected_ids(request: HttpRequest, listed: QuerySet[Image]) -> list[int]:
    """The ticked pictures or, with "all", those of `listed` that the page counted."""
    ids = numbers(request.POST, "id")
    if "all" in request.POST:
        ids = list(selection.as_seen(listed, request.POST["all"]).values_list("id", flat=True))
    if not ids:
        raise UserError("Select some pictures first.")
    return ids


@page(Role.EDITOR, "POST")
def change_selection(request: HttpRequest, collection: Collection) -> HttpResponse:
    """The query string is the gallery's filter."""
    ids = selected_ids(request, ImageFilter.parse(values(request.GET)).images(collection))
    action = request.POST.get("action")
    if action == "bin":
        return changes.make(request, collection, Bin(ids=ids))
    name = "" if action == "unlabel" else names.checked(request.POST.get("label", ""), "category")
    return changes.make(request, collection, Label(ids=ids, category=name))
