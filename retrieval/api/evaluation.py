from datetime import datetime
from typing import Any

from django.http import StreamingHttpResponse
from ninja import Field, Query, Router, Schema, Status

from retrieval.models import Job
from retrieval.services import access
from retrieval.services.access.accounts import Role
from retrieval.services.evaluation import downloads, runs
from retrieval.services.evaluation.options import EvaluationOptions
from retrieval.services.evaluation.report import Report
from retrieval.transfers import attachment

from .base import Request, allow
from .jobs import JobOut

router = Router()

EVALUATIONS = "/collections/{slug}/evaluations"
EVALUATION = EVALUATIONS + "/{int:job_id}"


class EvaluationOut(JobOut):
    created_at: datetime
    settings: EvaluationOptions
    outdated: str = Field(description="What has changed since it was measured; empty if nothing has.")


class Scores(Schema):
    map: float
    precision: dict[str, float] = Field(description="By k.")
    recall: dict[str, float] = Field(description="By k.")


class MethodScores(Scores):
    margins: Scores = Field(description="Half the width of each 95% interval.")
    milliseconds: float = Field(description="The median time to rank all pictures for one query.")
    descriptors: list[str]
    curves: dict[str, list[float]] = Field(
        description="`interpolated` precision at recall 0, 0.1 ... 1; `precision` and `recall` at `depths`."
    )
    categories: dict[str, Scores]


class FiguresOut(Schema):
    id: int
    pictures: int
    queries: int
    sample: int = Field(description="The most queries that a category gave; 0 if every picture was one.")
    left_out: int = Field(description="Labelled pictures that lacked the vectors of some method.")
    skipped: list[str] = Field(description="Methods for which no picture had vectors.")
    depths: list[int]
    methods: dict[str, MethodScores]


class FileOptions(Schema):
    measure: str = Field("map", description="For the table of categories: map, precision-K or recall-K.")
    method: list[str] = Field([], description="For a chart: the methods to draw; all unless given.")
    category: int | None = Field(None, description="For a chart: a row of the table of categories, from 0.")


def _state(job: Job) -> dict[str, Any]:
    facts = {
        "created_at": job.created_at,
        "settings": runs.get_options(job),
        "outdated": runs.describe_outdated(job),
    }
    return JobOut.from_orm(job).dict() | facts


def _find(request: Request, slug: str, job_id: int) -> Job:
    return runs.find(access.get_collection(request.user, slug), job_id)


@router.get(EVALUATIONS, response=list[EvaluationOut])
def list_evaluations(request: Request, slug: str) -> list[dict[str, Any]]:
    """The newest first."""
    return list(map(_state, runs.list_runs(access.get_collection(request.user, slug))))


@router.post(EVALUATIONS, response={202: EvaluationOut}, auth=allow(Role.EDITOR))
def start_evaluation(request: Request, slug: str, body: EvaluationOptions) -> Status[dict[str, Any]]:
    """Its figures and files are there once its `state` is `done`."""
    return Status(202, _state(runs.start(access.get_collection(request.user, slug), body)))


@router.get(EVALUATION, response=EvaluationOut)
def get_evaluation(request: Request, slug: str, job_id: int) -> dict[str, Any]:
    return _state(_find(request, slug, job_id))


@router.delete(EVALUATION, response={204: None}, auth=allow(Role.EDITOR))
def delete_evaluation(request: Request, slug: str, job_id: int) -> Status[None]:
    runs.delete(_find(request, slug, job_id))
    return Status(204, None)


@router.get(EVALUATION + "/figures", response=FiguresOut)
def get_figures(request: Request, slug: str, job_id: int) -> dict[str, Any]:
    """What `cbir evaluate --json` prints."""
    return Report(_find(request, slug, job_id)).as_json()


@router.get(EVALUATION + "/files/{name}")
def get_evaluation_file(
    request: Request, slug: str, job_id: int, name: str, options: Query[FileOptions]
) -> StreamingHttpResponse:
    """Tables: `methods` or `categories`, with `.csv` or `.tex`.

    Charts: `precision-recall`, `precision` or `recall`, with `.svg` or `.pdf`.

    TREC files: `qrels.txt` and `METHOD.run`, while the evaluation is not out of date.
    """
    report = Report(_find(request, slug, job_id))
    file = downloads.download(report, name, options.measure, options.method, options.category)
    return StreamingHttpResponse(file.chunks, content_type=file.media_type, headers=attachment(file.filename))
