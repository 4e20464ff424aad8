"""Probable mislabels: labelled pictures, each with the category that it looks more like."""

from collections.abc import Sequence

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from retrieval.errors import UserError
from retrieval.models import Collection, Job
from retrieval.services.access.accounts import Role
from retrieval.services.catalogue.changes import LabelEach
from retrieval.services.curation import mislabels, scans

from .. import changes
from ..base import page, page_number
from .choices import read_choices
from .scans import render_scan, shown_scan

SUSPECTS_A_PAGE = 60


@page(Role.EDITOR, "GET", "POST")
def review(request: HttpRequest, collection: Collection) -> HttpResponse:
    if request.method == "POST":
        job = shown_scan(request, collection, mislabels.KIND)
        return changes.make(request, collection, _accepted(request, job))
    job = scans.get_latest(collection, mislabels.KIND)
    paging = Paginator(mislabels.list_open_rows(job), SUSPECTS_A_PAGE).get_page(page_number(request))
    rows = list(paging)
    suspects = list(zip(map(_field_name, rows), mislabels.describe_suspects(job, rows), strict=True))
    return render_scan(request, job, "mislabels", page=paging, suspects=suspects)


def _field_name(row: Sequence) -> str:
    """The name of the checkbox for one picture's move from one category to another."""
    return "move-{}-{}-{}".format(*row)


def _accepted(request: HttpRequest, job: Job) -> LabelEach:
    chosen = read_choices(request) if "all" in request.POST else request.POST
    rows = [row for row in mislabels.list_open_rows(job) if chosen.get(_field_name(row))]
    if not rows:
        raise UserError("Nothing was labelled: no picture was ticked that still has the label shown.")
    wanted = {each.id: each.likelier for each in mislabels.describe_suspects(job, rows)}
    return LabelEach(categories=wanted, expected={pk: own for pk, own, *_ in rows})
