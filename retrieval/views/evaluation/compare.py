"""One query under several methods, row above row."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from retrieval.models import Collection
from retrieval.services import choice, search
from retrieval.services.accounts import Role
from retrieval.services.evaluation import comparison

from ..base import numbers, page
from ..ranking import searching
from ..search import search_of

LENGTHS = (10, 20, 50)


@page(Role.VIEWER)
@searching
def compare(request: HttpRequest, collection: Collection) -> HttpResponse:
    length = min([*numbers(request.GET, "k"), LENGTHS[0]][0], LENGTHS[-1])
    asked = search_of(request, collection, k=length, offset=0)
    if not asked.like:
        context = {"collection": collection, "samples": search.samples(collection)}
        return render(request, "evaluation/compare_start.html", context)
    ticked = request.GET.getlist("method") or comparison.USUAL
    category = request.GET.get("hits", comparison.own_category(asked))
    return render(
        request,
        "evaluation/compare.html",
        {
            "collection": collection,
            "search": asked,
            "rows": comparison.compare(asked, ticked, category),
            "methods": choice.available(),
            "ticked": ticked,
            "category": category,
            "chosen": [category],
            "lengths": LENGTHS,
        },
    )
