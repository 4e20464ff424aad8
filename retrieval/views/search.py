"""The search page. Its query string is the whole state of a search."""

from typing import cast

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from retrieval import limits
from retrieval.errors import UserError
from retrieval.models import Collection, Job
from retrieval.services import access
from retrieval.services import search as service
from retrieval.services.access.accounts import Role
from retrieval.services.curation import copies
from retrieval.services.search import choice, examples
from retrieval.services.search.options import SearchOptions
from retrieval.transfers import csv_download
from retrieval.vision.descriptor import Aspect
from retrieval.vision.descriptors.palette import SWATCHES
from retrieval.vision.encoders import DINOV2, SIGLIP2
from retrieval.vision.illustrations import list_illustrations

from . import match_figure
from .base import page, page_number, query_values
from .ranking import limit_parallel_searches, render_if_loading

PAGE_SIZE = 40
CSV_ROWS = 1000


def parse_search(request: HttpRequest, collection: Collection, **paging: int) -> service.Search:
    """The search that the query string describes."""
    given = dict(query_values(request.GET))
    # A form sends every slider; they count only when its "mix" box is ticked.
    if "mix" not in given:
        given |= dict.fromkeys(Aspect)
    like, unlike = (
        examples.from_references(request.user, list(dict.fromkeys(filter(None, request.GET.getlist(name)))))
        for name in ("like", "unlike")
    )
    return service.Search(collection, SearchOptions.parse(given | paging), like, unlike)


def request_copy_scan(asked: service.Search) -> Job | None:
    """The scan for copies that folding goes by, started if it is out of date."""
    return copies.get_current_scan(asked.collection) if asked.options.fold else None


@page(Role.VIEWER)
@limit_parallel_searches()
def search(request: HttpRequest, collection: Collection) -> HttpResponse:
    number = min(page_number(request), limits.RESULTS // PAGE_SIZE)
    asked = parse_search(request, collection, k=PAGE_SIZE, offset=(number - 1) * PAGE_SIZE)
    options, methods = asked.options, choice.list_methods(asked.models)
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
        context["samples"] = service.pick_samples(collection)
        return render(request, "search.html", context)
    try:
        if loading := render_if_loading(request, asked):
            return loading
        context |= {"results": service.run_search(asked), "copy_scan": request_copy_scan(asked)}
        return render(request, "search.html", context)
    except UserError as error:
        return render(request, "search.html", context | {"error": str(error)}, status=400)


@page(Role.VIEWER, "POST")
def upload_query(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Takes pictures to search with. They replace the examples or, with "add", join them."""
    files = request.FILES.getlist("file")[: limits.EXAMPLES]
    if not files:
        raise UserError("Choose a picture to search with.")
    query = QueryDict(request.GET.urlencode(), mutable=True)
    for name in ("page",) if "add" in request.POST else ("page", "like", "unlike", "box"):
        query.pop(name, None)
    for file in files:
        query.appendlist("like", examples.store_query(cast(User, request.user), file).reference)
    return redirect(reverse("search", args=[collection.slug], query=query))


@page(Role.VIEWER)
def download(request: HttpRequest, collection: Collection) -> HttpResponseBase:
    asked = parse_search(request, collection)
    if "k" not in request.GET:
        asked = asked.with_options(k=CSV_ROWS)
    request_copy_scan(asked)
    return csv_download(f"{collection.slug}-results.csv", service.run_search(asked).as_csv())


@page(Role.VIEWER)
@limit_parallel_searches()
def why(request: HttpRequest, collection: Collection, image_id: int) -> HttpResponse:
    asked = parse_search(request, collection)
    result = examples.from_image(access.get_image(request.user, image_id))
    if loading := render_if_loading(request, asked, asked.in_every_aspect):
        return loading
    reasons = service.explain_result(asked, image_id)
    context = {"collection": collection, "search": asked, "result": result, "why": reasons}
    if DINOV2.name in asked.method.descriptors and "attention" in list_illustrations():
        context["attended"] = [each.image for each in (*asked.like[:1], result) if each.image]
    if match := reasons.match:
        context |= {"match": match, "figure": match_figure.lay_out(asked.like[match.example], result, match)}
    return render(request, "parts/why.html" if "HX-Request" in request.headers else "why.html", context)
