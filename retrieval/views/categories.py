from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from retrieval.files.tables import CODE_PAGES
from retrieval.models import Collection
from retrieval.services import categories as service
from retrieval.services import names
from retrieval.services.accounts import Role
from retrieval.services.changes import DeleteCategory, RenameCategory

from . import changes
from .base import back, page


@page(Role.EDITOR, "GET", "POST")
def categories(request: HttpRequest, collection: Collection) -> HttpResponse:
    if request.method == "POST":
        return back(request, f"“{service.create(collection, request.POST.get('name', ''))}” is ready to use.")
    return render(
        request,
        "categories.html",
        {"collection": collection, "categories": service.sizes(collection), "code_pages": CODE_PAGES},
    )


@page(Role.EDITOR, "GET", "POST")
def category(request: HttpRequest, collection: Collection, category_id: int) -> HttpResponse:
    category = get_object_or_404(collection.categories, pk=category_id)
    if request.method == "GET":
        return render(request, "category.html", {"collection": collection, "category": category})
    then = reverse("categories", args=[collection.slug])
    if "delete" in request.POST:
        return changes.make(request, collection, DeleteCategory(category_id=category_id), then)
    name = names.checked(request.POST.get("name", ""), "category")
    return changes.make(request, collection, RenameCategory(category_id=category_id, name=name), then)
