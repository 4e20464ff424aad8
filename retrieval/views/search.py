"""The search page. Its query string is the whole state of a search."""

from dataclasses import replace
from typing import cast

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from retrieval import limits
from retrieval.errors import UserError
from retrieval.models import Collection
from retrieval.services import access, choice, examples
from retrieval.services import search as service
from retrieval.services.accounts import Role
from retrieval.services.search_options import SearchOptions
from retrieval.transfers import csv_download
from retrieval.vision.descriptor import Aspect
from retrieval.vision.descriptors.palette import SWATCHES
from retrieval.vision.encoders import SIGLIP2

from .base import page, page_number, values
from .ranking import searching

PAGE_SIZE = 40
CSV_ROWS = 1000


def search_of(request: HttpRequest, collection: Collection, **paging: int) -> service.Search:
    given = dict(values(request.GET))
    # A form sends every slider; they count only when its "mix" box is ticked.
    if "mix" not in given:
        given |= dict.fromkeys(Aspect)
    like, unlike = (
        examples.from_references(request.user, list(dict.fromkeys(filter(None, request.GET.getlist(name)))))
        for name in ("like", "unlike")
    )
    return service.Search(collection, SearchOptions.parse(given | paging), like, unlike)


@page(Role.VIEWER)
@searching
def search(request: HttpRequest, collection: Collection) -> HttpResponse:
    number = min(page_number(request), limits.RESULTS // PAGE_SIZE)
    asked = search_of(request, collection, k=PAGE_SIZE, offset=(number - 1) * PAGE_SIZE)
    options, methods = asked.options, choice.available()
    context = {
        "collection": collection,
        "search": asked,
        "options": options,
        "number": number,
        "methods": methods,
        "sliders": [
            (aspect, options.sliders.get(aspect, 100 * (aspect is Aspect.CONTENT))) for aspect in Aspect
        ],
        "swatches": SWATCHES,
        "picks": [
            (pick, bytes(rgb).hex(), round(share))
            for pick, (rgb, share) in zip(options.palette, options.colours, strict=True)
        ],
        "words": any(SIGLIP2.name == method.name for method in methods),
    }
    if asked.is_empty:
        context["samples"] = service.samples(collection)
        return render(request, "search.html", context)
    try:
        return render(request, "search.html", context | {"results": service.run(asked)})
    except UserError as error:
        return render(request, "search.html", context | {"error": str(error)}, status=400)


@page(Role.VIEWER, "POST")
def upload_query(request: HttpRequest, collection: Collection) -> HttpResponse:
    """New pictures replace the examples or, with "add", join them. The other settings stay."""
    files = request.FILES.getlist("file")[: limits.EXAMPLES]
    if not files:
        raise UserError("Choose a picture to search with.")
    query = QueryDict(request.GET.urlencode(), mutable=True)
    for name in ("page",) if "add" in request.POST else ("page", "like", "unlike", "box"):
        query.pop(name, None)
    for file in files:
        query.appendlist("like", examples.keep(cast(User, request.user), file).reference)
    return redirect(reverse("search", args=[collection.slug], query=query))


@page(Role.VIEWER)
def download(request: HttpRequest, collection: Collection) -> HttpResponseBase:
    asked = search_of(request, collection)
    if "k" not in request.GET:
        asked = replace(asked, options=asked.options.model_copy(update={"k": CSV_ROWS}))
    return csv_download(f"{collection.slug}-results.csv", service.run(asked).as_csv())


@page(Role.VIEWER)
@searching
def why(request: HttpRequest, collection: Collection, image_id: int) -> HttpResponse:
    asked = search_of(request, collection)
    context = {
        "collection": collection,
        "search": asked,
        "result": examples.from_image(access.get_image(request.user, image_id)),
        "parts": service.explain(asked, image_id),
    }
    return render(request, "parts/why.html" if "HX-Request" in request.headers else "why.html", context)
