from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from retrieval.services import access
from retrieval.services.access.accounts import Role
from retrieval.vision.illustrations import list_illustrations

from .base import page


@page(Role.VIEWER)
def image(request: HttpRequest, image_id: int) -> HttpResponse:
    image = access.get_image(request.user, image_id)
    others = image.collection.images.live().only("id")
    context = {
        "collection": image.collection,
        "image": image,
        "previous": others.filter(name__lt=image.name).order_by("-name").first(),
        "next": others.filter(name__gt=image.name).order_by("name").first(),
        "illustrations": list_illustrations(),
    }
    return render(request, "image.html", context)
