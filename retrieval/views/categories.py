from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from retrieval.files.tables import CODE_PAGES
from retrieval.models import Collection
from retrieval.services import categories as service
from retrieval.services.accounts import Role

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
    before = category.name
    if "delete" in request.POST:
        service.delete(category)
        messages.success(request, f"Deleted “{before}”. Its pictures are now unlabelled.")
    else:
        after = service.rename(category, request.POST.get("name", ""))
        verb = "Renamed “{}” to “{}”." if after.pk == category_id else "Merged “{}” into “{}”."
        messages.success(request, verb.format(before, after))
    return redirect("categories", collection.slug)
