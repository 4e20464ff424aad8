"""An evaluation's page, and the page of each of its categories."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from retrieval.models import Collection, Image, Job
from retrieval.reports.charts import choose_pen
from retrieval.reports.latex import Bold
from retrieval.services.access.accounts import Role
from retrieval.services.evaluation import curves, runs, tables
from retrieval.services.evaluation.report import Report
from retrieval.work import workers
from retrieval.work.queues import Queue

from ..base import page
from . import heat_map


@page(Role.VIEWER)
def evaluation(request: HttpRequest, collection: Collection, job_id: int) -> HttpResponse:
    job = runs.find(collection, job_id)
    if job.state != Job.State.DONE:
        context = {"collection": collection, "job": job, "no_worker": not workers.alive(Queue.JOBS).exists()}
        return render(request, "evaluation/unfinished.html", context)
    report = Report(job)
    rows = _method_rows(report, [method["scores"] for method in report.methods], intervals=True)
    context = _context(request, report) | {"rows": rows, "heat": heat_map.make_heat_map(request, report)}
    return render(request, "evaluation/report.html", context)


@page(Role.VIEWER)
def category(request: HttpRequest, collection: Collection, job_id: int, place: int) -> HttpResponse:
    report = Report(runs.find(collection, job_id))
    scores, details, names = report.category(place)
    rows = _method_rows(report, scores, intervals=False)
    chosen = report.method_index(request.GET.get("of", rows[0]["method"]["name"]))
    confused, worst = details[chosen]["confused"], details[chosen]["worst"]
    shown = [*dict(worst), *(pk for *_, ids in confused for pk in ids)]
    # A picture may have left the collection since.
    images = Image.objects.chosen(collection, shown).live().in_bulk()
    places = {each["name"]: number for number, each in enumerate(report.categories)}
    context = _context(request, report, category=place) | {
        "category": report.categories[place],
        "relevant": report.categories[place]["pictures"] - 1 + report.options.count_query,
        "chosen": report.methods[chosen],
        "score": scores[chosen][0],
        "rows": rows,
        "confused": [
            (names[other], places.get(names[other]), 100 * share, [images[pk] for pk in ids if pk in images])
            for other, share, ids in confused
        ],
        "worst": [(images[pk], precision) for pk, precision in worst if pk in images],
    }
    return render(request, "evaluation/category.html", context)


def _context(request: HttpRequest, report: Report, **chart_options: int) -> dict[str, Any]:
    picked = request.GET.getlist("method")
    drawn = curves.pick_methods(report, picked)
    return {
        "collection": report.job.owner,
        "job": report.job,
        "report": report,
        "outdated": runs.describe_outdated(report.job),
        "kinds": curves.KINDS,
        "picked": picked,
        "legend": [
            (method, choose_pen(place), place in drawn) for place, method in enumerate(report.methods)
        ],
        "chart_query": urlencode({"method": picked, **chart_options}, doseq=True),
    }


def _method_rows(report: Report, scores: list[list[float]], intervals: bool) -> list[dict[str, Any]]:
    """The table's rows, best method first. `bar` is its mAP and the ends of its interval, in per cent."""
    rows: list[dict[str, Any]] = []
    for method, own, texts in zip(report.methods, scores, tables.format_rows(scores), strict=True):
        margins = method["margins"] if intervals else [0] * len(own)
        bar = (100 * min(max(own[0] + side * margins[0], 0), 1) for side in (0, -1, 1))
        cells = [(text, isinstance(text, Bold), margin) for text, margin in zip(texts, margins, strict=True)]
        rows.append({"method": method, "cells": cells, "bar": list(bar)})
    return sorted(rows, key=lambda row: -row["bar"][0])
