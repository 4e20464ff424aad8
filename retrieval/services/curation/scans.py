"""What the tools share: a collection as plain arrays, and finding their latest look at it."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from retrieval import index
from retrieval.models import Collection, Job
from retrieval.services.search import choice
from retrieval.vision import classify, ranking
from retrieval.vision.method import Method
from retrieval.vision.picture import Floats
from retrieval.vision.ranking import Ids
from retrieval.work import jobs

# How many earlier scans of a kind are kept, for the pages that still show them.
KEPT = 5


@dataclass(frozen=True)
class Arrays:
    """A row for each indexed picture, in the order of their content hashes."""

    ids: Ids
    vectors: Floats
    # Category ids, or classify.NONE.
    labels: Ids


def load_arrays(collection: Collection, method: Method | None = None) -> Arrays:
    method = method or choice.choose_method(collection)
    spaces = index.get_spaces(collection, method.weights)
    first = next(iter(spaces.values()))
    ids = reduce(np.intersect1d, (space.ids for space in spaces.values()))
    ids = ids[np.argsort(first.keys[first.rows(ids)], kind="stable")]
    labelled = dict(collection.images.live().exclude(category=None).values_list("id", "category"))
    labels = np.array([labelled.get(pk, classify.NONE) for pk in ids.tolist()], np.int64)
    return Arrays(ids, ranking.unit_vectors(method, spaces, ids), labels)


def get_latest(collection: Collection, kind: str) -> Job:
    """The last scan of this kind, which may be under way. The first is started here."""
    return collection.jobs.filter(kind=kind).first() or restart(collection, kind)


def restart(collection: Collection, kind: str) -> Job:
    over = collection.jobs.filter(kind=kind).exclude(state__in=Job.OPEN)
    over.filter(pk__in=list(over.values_list("pk", flat=True)[KEPT:])).delete()
    return jobs.start(kind, collection)


def get_current(collection: Collection, kind: str, *, reads_labels: bool = True, retry: bool = False) -> Job:
    """A scan of the collection as it is. One that failed or was cancelled stays so, unless `retry`."""
    job = get_latest(collection, kind)
    stale = is_outdated(job, reads_labels=reads_labels) or (retry and job.state != Job.State.DONE)
    return restart(collection, kind) if stale and not job.is_open else job


def is_outdated(job: Job, *, reads_labels: bool = True) -> bool:
    if reads_labels:
        return job.revision < job.owner.revision
    return job.owner.images.filter(revision__gt=job.revision).live().exists()
