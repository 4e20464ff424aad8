"""The list of a collection's evaluations; starting and deleting one."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from retrieval.errors import UserError
from retrieval.models import Collection
from retrieval.services.access.accounts import Role
from retrieval.services.evaluation import runs
from retrieval.services.evaluation.options import SAMPLE_ABOVE, EvaluationOptions
from retrieval.services.search import choice

from ..base import page, page_number

PAGE_SIZE = 20


@page(Role.VIEWER)
def evaluations(request: HttpRequest, collection: Collection) -> HttpResponse:
    return _list(request, collection, [method.name for method in choice.list_methods()])


@page(Role.EDITOR, "POST")
def start(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Starts an evaluation. After a mistake the form comes back as it was filled in."""
    ticked = request.POST.getlist("method")
    try:
        if not ticked:
            raise UserError("Tick at least one method.")
        job = runs.start(collection, EvaluationOptions.parse_text({**request.POST.dict(), "methods": ticked}))
    except UserError as error:
        return _list(request, collection, ticked, str(error))
    return redirect("evaluation", collection.slug, job.pk)


@page(Role.EDITOR, "POST")
def again(request: HttpRequest, collection: Collection, job_id: int) -> HttpResponse:
    job = runs.start(collection, runs.get_options(runs.find(collection, job_id)))
    return redirect("evaluation", collection.slug, job.pk)


@page(Role.EDITOR, "POST")
def delete(request: HttpRequest, collection: Collection, job_id: int) -> HttpResponse:
    runs.delete(runs.find(collection, job_id))
    messages.success(request, f"Deleted evaluation {job_id}.")
    return redirect("evaluations", collection.slug)


def _list(request: HttpRequest, collection: Collection, ticked: list[str], error: str = "") -> HttpResponse:
    listed = Paginator(runs.list_runs(collection), PAGE_SIZE).get_page(1 if error else page_number(request))
    context = {
        "collection": collection,
        "page": listed,
        "runs": [(job, runs.describe_outdated(job)) for job in listed],
        "obstacle": runs.find_obstacle(collection),
        "methods": choice.list_methods(),
        "ticked": ticked,
        "typed": request.POST,
        "error": error,
        "sample_above": SAMPLE_ABOVE,
    }
    return render(request, "evaluation/list.html", context, status=400 if error else 200)
