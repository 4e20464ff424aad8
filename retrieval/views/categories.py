from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from retrieval.models import Collection
from retrieval.services.access.accounts import Role
from retrieval.services.catalogue import categories as service
from retrieval.services.catalogue import names
from retrieval.services.catalogue.changes import (
    CreateCategory,
    DeleteCategories,
    RenameCategory,
    count_pictures,
)

from . import changes
from .base import page
from .confirmation import is_confirmed, require_confirmation


@page(Role.EDITOR, "GET", "POST")
def categories(request: HttpRequest, collection: Collection) -> HttpResponse:
    if request.method == "POST":
        name = names.validate(request.POST.get("name", ""), "category")
        return changes.make(request, collection, CreateCategory(name=name))
    context = {"collection": collection, "categories": service.list_sizes(collection)}
    return render(request, "categories.html", context)


@page(Role.EDITOR, "GET", "POST")
def category(request: HttpRequest, collection: Collection, category_id: int) -> HttpResponse:
    if request.method == "GET":
        found = get_object_or_404(collection.categories, pk=category_id)
        return render(request, "category.html", {"collection": collection, "category": found})
    then = reverse("categories", args=[collection.slug])
    if "delete" in request.POST:
        return changes.make(request, collection, DeleteCategories(ids=[category_id]), then)
    return changes.make(request, collection, requested_rename(request, collection, category_id), then)


def requested_rename(request: HttpRequest, collection: Collection, category_id: int) -> RenameCategory:
    """The renaming that a form asks for. If that would merge two categories, the user is asked first."""
    name = names.validate(request.POST.get("name", ""), "category")
    change = RenameCategory(category_id=category_id, name=name, may_merge=is_confirmed(request))
    if not change.may_merge and (other := change.merges_into(collection)):
        own = change.category(collection)
        moving = count_pictures(own.images.live().count())
        detail = f"“{other}” already exists. The {moving} of “{own}” will join it, and “{own}” will go."
        require_confirmation(request, f"Merge “{own}” into “{other}”?", detail, "Merge")
    return change
