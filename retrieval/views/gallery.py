from typing import cast

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from retrieval.models import Collection, Image
from retrieval.services import categories, changes
from retrieval.services.accounts import Role
from retrieval.services.filters import ImageFilter

from .base import page, values
from .paging import page_of


@page(Role.VIEWER)
def gallery(request: HttpRequest, collection: Collection) -> HttpResponse:
    wanted = ImageFilter.parse(values(request.GET))
    sizes = categories.sizes(collection)
    total = collection.images.live().count()
    context = {
        "collection": collection,
        "filter": wanted,
        **page_of(request, wanted.images(collection)),
        "last_change": changes.last_undoable(collection, cast(User, request.user)),
        "categories": sizes,
        "total": total,
        "set_aside": collection.images.filter(status=Image.Status.FAILED).count(),
        "unlabelled": total - sum(each.images for each in sizes),
    }
    return render(request, "gallery.html", context)
