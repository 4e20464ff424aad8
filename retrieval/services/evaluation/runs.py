"""Starting, finding and deleting evaluations. Each is a job, with its settings and its figures."""

import hashlib
from collections.abc import Iterable

from django.db.models import QuerySet

from retrieval.errors import NotFoundError, UserError
from retrieval.models import Collection, Job
from retrieval.services.catalogue import categories
from retrieval.services.search import choice
from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.features import KEYPOINTS
from retrieval.vision.methods import AUTO_CHOICES, all_methods
from retrieval.work import jobs

from . import dataset, scoring
from .figures import Figures
from .options import EvaluationOptions

KIND = "evaluation"


def find_obstacle(collection: Collection) -> str:
    """Why the collection cannot be evaluated, or "" if it can."""
    return dataset.find_obstacle([category.images for category in categories.list_sizes(collection)])


def start(collection: Collection, options: EvaluationOptions) -> Job:
    names = list(dict.fromkeys(options.methods)) or [method.name for method in choice.list_methods()]
    for name in names:
        choice.choose_method(collection, name)
    if reason := find_obstacle(collection):
        raise UserError(reason)
    params = options.model_dump() | {"methods": names, "edition": _hash_methods(names)}
    return jobs.start(KIND, collection, **params)


@jobs.register(KIND)
def evaluate(job: Job, progress: jobs.Progress) -> Figures:
    return scoring.score(dataset.Dataset(job.owner, get_options(job)), progress)


def get_options(job: Job) -> EvaluationOptions:
    return EvaluationOptions.model_validate(job.params)


def list_runs(collection: Collection) -> QuerySet[Job]:
    """The collection's evaluations, the newest first, without their figures."""
    return collection.jobs.filter(kind=KIND).defer("result")


def find(collection: Collection, job_id: int) -> Job:
    job = list_runs(collection).filter(pk=job_id).first()
    if job is None:
        raise NotFoundError(f"{collection} has no evaluation {job_id}.")
    return job


def delete(job: Job) -> None:
    if job.is_open:
        raise UserError("This evaluation is under way. Cancel it first.")
    Job.objects.filter(pk=job.pk).delete()


def describe_outdated(job: Job) -> str:
    """What has changed since the figures were measured, or "" if nothing has."""
    if job.state != Job.State.DONE:
        return ""
    if job.params["edition"] != _hash_methods(job.params["methods"]):
        return "An upgrade has changed one of its methods or descriptors."
    if job.revision != job.owner.revision:
        return "The collection's pictures, labels or features have changed."
    return ""


def _hash_methods(names: Iterable[str]) -> str:
    """A hash that changes with these methods' definitions, and with their descriptors' versions."""
    meant = [each for name in names for each in (*AUTO_CHOICES, *all_methods().values()) if each.name == name]
    definitions = [
        (
            each.fusion.value,
            each.rerank,
            [(name, DESCRIPTORS[name].version, weight) for name, weight in each.weights.items()],
            *[KEYPOINTS.version] * each.confirm,
        )
        for each in meant
    ]
    return hashlib.sha256(repr(definitions).encode()).hexdigest()[:16]
