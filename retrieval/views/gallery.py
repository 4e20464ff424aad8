from typing import cast

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from retrieval.models import Collection, Image
from retrieval.services.access.accounts import Role
from retrieval.services.catalogue import categories, changes
from retrieval.services.catalogue.filters import ImageFilter

from .base import page, query_values
from .paging import paginate


@page(Role.VIEWER)
def gallery(request: HttpRequest, collection: Collection) -> HttpResponse:
    wanted = ImageFilter.parse(query_values(request.GET))
    sizes = categories.list_sizes(collection)
    total = collection.images.live().count()
    context = {
        "collection": collection,
        "filter": wanted,
        **paginate(request, wanted.images(collection)),
        "last_change": changes.last_undoable(collection, cast(User, request.user)),
        "categories": sizes,
        "total": total,
        "set_aside": collection.images.filter(status=Image.Status.FAILED).count(),
        "unlabelled": total - sum(each.images for each in sizes),
    }
    return render(request, "gallery.html", context)
