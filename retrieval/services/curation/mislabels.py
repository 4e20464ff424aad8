"""Labelled pictures that look like another category."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retrieval.models import Image, Job
from retrieval.models.images import ImageQuerySet
from retrieval.services.catalogue import categories
from retrieval.vision import classify
from retrieval.work import jobs
from retrieval.work.jobs import Progress

from . import scans

KIND = "mislabels"
LISTED = 10_000
# Below this suspicion, a picture's neighbours all but agree with its label.
FAINT = 0.05


class Suspect(NamedTuple):
    id: int
    name: str
    sha256: str
    width: int
    height: int
    category: str
    likelier: str
    suspicion: float


@jobs.register(KIND)
def scan(job: Job, progress: Progress) -> list[tuple[int, int, int, float]]:
    """Finds likely mislabels: rows of image, category, likelier category and suspicion, worst first."""
    found = scans.load_arrays(job.owner)
    progress(1, 3)
    suspicion, likelier = classify.mislabel_scores(found.vectors, found.labels)
    return [
        (int(found.ids[row]), int(found.labels[row]), int(likelier[row]), round(float(suspicion[row]), 3))
        for row in np.argsort(-suspicion, kind="stable")[:LISTED]
        if suspicion[row] >= FAINT and likelier[row] != classify.NONE
    ]


def list_open_rows(job: Job) -> list[Sequence]:
    """A finished scan's rows, less the pictures that have been relabelled or deleted since."""
    rows = job.result or []
    unchanged = set(_images(job, rows).live().values_list("id", "category"))
    known = categories.names_by_id(job.owner)
    return [row for row in rows if (row[0], row[1]) in unchanged and row[2] in known]


def describe_suspects(job: Job, rows: Sequence[Sequence]) -> list[Suspect]:
    images = {each[0]: each for each in _images(job, rows).values_list(*Suspect._fields[:5])}
    names = categories.names_by_id(job.owner)
    return [
        Suspect._make((*images[pk], names[own], names[other], suspicion))
        for pk, own, other, suspicion in rows
    ]


def _images(job: Job, rows: Sequence[Sequence]) -> ImageQuerySet:
    return Image.objects.chosen(job.owner, (row[0] for row in rows))
