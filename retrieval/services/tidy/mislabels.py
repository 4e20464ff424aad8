"""Labelled pictures that look like another category."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.models import Image, Job
from retrieval.vision import classify

from .. import categories
from ..jobs import Progress
from . import scans

KIND = "mislabels"
LISTED = 10_000
# Below this suspicion, a picture's neighbours all but agree with its label.
FAINT = 0.05


@dataclass(frozen=True)
class Suspect:
    image: Image
    likelier: str
    suspicion: float


def scan(job: Job, progress: Progress) -> list[tuple[int, int, int, float]]:
    """Rows of image, its category, the likelier category and the suspicion; the most suspect first."""
    found = scans.arrays(job.owner)
    progress(1, 3)
    suspicion, likelier = classify.mislabel_scores(found.vectors, found.labels)
    return [
        (int(found.ids[row]), int(found.labels[row]), int(likelier[row]), round(float(suspicion[row]), 3))
        for row in np.argsort(-suspicion, kind="stable")[:LISTED]
        if suspicion[row] >= FAINT and likelier[row] != classify.NONE
    ]


def open_rows(job: Job) -> list[Sequence]:
    """A finished scan's rows, less the pictures that have been relabelled or deleted since."""
    rows = job.result or []
    now = Image.objects.filter(id__in=[row[0] for row in rows]).values_list("id", "category", "status")
    unchanged = {(pk, category) for pk, category, status in now if status == Image.Status.LIVE}
    known = categories.names_by_id(job.owner)
    return [row for row in rows if (row[0], row[1]) in unchanged and row[2] in known]


def suspects(job: Job, rows: Sequence[Sequence]) -> list[Suspect]:
    images = Image.objects.select_related("category").in_bulk([row[0] for row in rows])
    names = categories.names_by_id(job.owner)
    return [Suspect(images[pk], names[likelier], suspicion) for pk, _, likelier, suspicion in rows]
