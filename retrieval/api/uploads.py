from typing import Any

from ninja import Field, File, Form, Schema, UploadedFile
from pydantic import AwareDatetime

from retrieval.files.questions import Choice
from retrieval.services import access, ingest
from retrieval.services.access.accounts import Role
from retrieval.transfers import uploaded_sources

from .base import Request, allow
from .images import router  # Two routers cannot share a path.


class Upload(Schema):
    category: str = Field("", description="The category of all, instead of their folders.")
    paths: list[str] = Field([], description="Each file's relative path, as in `horse/701.jpg`.")
    by_folder: bool = Field(True, description="Take the folder that a file lies in for its category.")
    names_encoding: str = Field("", description="Of names in ZIPs that are not in UTF-8, such as `cp852`.")
    dropped_at: AwareDatetime | None = Field(
        None,
        description="For a folder that is sent in parts: when that began. A file is then also skipped if its"
        " bytes were stored earlier under the same path with more or fewer folders in front.",
    )


class Question(Schema):
    cause: str
    option: str = Field(..., description="The field that takes a choice's value.")
    choices: list[Choice]


class Refusal(Schema):
    name: str
    reason: str
    question: Question | None = None


class UploadReport(Schema):
    added: int
    skipped: int
    binned: int = Field(..., description="How many of the skipped are in the bin.")
    failed: list[Refusal]
    ids: list[int] = Field(..., description="Of the added.")


@router.post("/collections/{slug}/images", response=UploadReport, exclude_none=True, auth=allow(Role.EDITOR))
def add_images(
    request: Request, slug: str, files: File[list[UploadedFile]], form: Form[Upload]
) -> dict[str, Any]:
    """Pictures or ZIPs. They are stored for good when this answers, and searchable soon after."""
    labels = ingest.Labels(form.category, form.by_folder)
    sources = uploaded_sources(files, form.paths, form.names_encoding)
    report = ingest.add_files(
        access.get_collection(request.user, slug), sources, labels, dropped_at=form.dropped_at
    )
    return vars(report) | {"added": len(report.added), "ids": report.added}
