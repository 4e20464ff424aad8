"""Labelling or binning the pictures that are selected in a grid."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from retrieval.errors import UserError
from retrieval.models import Collection, Image
from retrieval.services.access.accounts import Role
from retrieval.services.catalogue import names, selection
from retrieval.services.catalogue.changes import Bin, Label
from retrieval.services.catalogue.filters import ImageFilter

from . import changes
from .base import page, query_values, whole_numbers


def selected_ids(request: HttpRequest, listed: QuerySet[Image]) -> list[int]:
    """The ticked pictures or, with "all", those of `listed` that the page counted."""
    ids = whole_numbers(request.POST, "id")
    if "all" in request.POST:
        ids = list(selection.limit_to_seen(listed, request.POST["all"]).values_list("id", flat=True))
    if not ids:
        raise UserError("Select some pictures first.")
    return ids


@page(Role.EDITOR, "POST")
def change_selection(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Labels or bins the selected pictures. The query string is the gallery's filter."""
    ids = selected_ids(request, ImageFilter.parse(query_values(request.GET)).images(collection))
    action = request.POST.get("action")
    if action == "bin":
        return changes.make(request, collection, Bin(ids=ids))
    name = "" if action == "unlabel" else names.validate(request.POST.get("label", ""), "category")
    return changes.make(request, collection, Label(ids=ids, category=name))
