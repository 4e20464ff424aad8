from django.urls import include, path

from . import compare, files, reports, runs

evaluation_pages = [
    path("", reports.evaluation, name="evaluation"),
    path("again/", runs.again, name="evaluation-again"),
    path("delete/", runs.delete, name="evaluation-delete"),
    path("categories/<int:place>/", reports.category, name="evaluation-category"),
    path("charts/<slug:look>/<slug:kind>.svg", files.chart, name="evaluation-chart"),
    path("files/<str:name>", files.download, name="evaluation-file"),
]

urlpatterns = [
    path("compare/", compare.compare, name="compare"),
    path("evaluations/", runs.evaluations, name="evaluations"),
    path("evaluations/new/", runs.start, name="evaluation-start"),
    path("evaluations/<int:job_id>/", include(evaluation_pages)),
]
