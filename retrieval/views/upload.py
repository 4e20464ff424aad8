from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from retrieval import limits
from retrieval.models import Collection
from retrieval.services import ingest
from retrieval.services.accounts import Role
from retrieval.transfers import uploaded_sources

from .base import page


@page(Role.EDITOR, "GET", "POST")
def upload(request: HttpRequest, collection: Collection) -> HttpResponse:
    """With JavaScript, the page sends its files to the API in batches instead of posting here."""
    report = None
    if request.method == "POST":
        labels = ingest.Labels(request.POST.get("category", ""), "by_folder" in request.POST)
        report = ingest.add_files(collection, uploaded_sources(request.FILES.getlist("files")), labels)
    return render(
        request,
        "upload.html",
        {"collection": collection, "report": report, "megabytes": limits.FILE_BYTES // limits.MB},
    )
