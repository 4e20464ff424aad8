"""Adds files to a collection. Once this returns they are stored for good; extraction follows."""

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import PurePosixPath

from django.utils import timezone

from retrieval import limits
from retrieval.errors import UserError
from retrieval.files.sources import Source
from retrieval.models import Collection, Image, LooseFile
from retrieval.vision import decoding

from . import categories, changes, names, originals

BATCH_FILES = 64
BATCH_BYTES = 32 * limits.MB


@dataclass(frozen=True)
class Refusal:
    name: str
    reason: str


@dataclass
class Report:
    added: list[int] = field(default_factory=list)
    skipped: int = 0
    # How many of the skipped files are in the bin.
    binned: int = 0
    failed: list[Refusal] = field(default_factory=list)

    @property
    def seen(self) -> int:
        return len(self.added) + self.skipped + len(self.failed)

    def __str__(self) -> str:
        binned = f" ({self.binned:,} of them in the bin)" if self.binned else ""
        skipped = f"{self.skipped:,} already there{binned}"
        return f"{len(self.added):,} added, {skipped}, {len(self.failed):,} refused."


@dataclass(frozen=True)
class Labels:
    """Where new pictures get their category: `category` if one is given, else the folder they lie in."""

    category: str = ""
    by_folder: bool = True

    def of(self, name: str) -> str:
        folder = PurePosixPath(name).parent.name if self.by_folder else ""
        return names.tidy(self.category) or names.tidy(folder)[: limits.TITLE_LENGTH]


@dataclass(frozen=True)
class _Arrival:
    image: Image
    data: bytes
    category: str


def add_files(
    collection: Collection,
    sources: Iterable[Source],
    labels: Labels,
    progress: Callable[[Report], None] = lambda report: None,
    attempt: Callable[[Callable[[], Report]], Report] = operator.call,
) -> Report:
    """`attempt` runs the storing of a batch, which is safe to repeat."""
    if names.tidy(labels.category):
        names.checked(labels.category, "category")
    report = Report()
    for batch in _batches(_read(collection, sources, labels, report)):
        stored = attempt(partial(_store, collection, batch))
        report.added += stored.added
        report.skipped += stored.skipped
        report.binned += stored.binned
        progress(report)
    return report


def settle(collection: Collection, report: Report) -> None:
    """After extraction: counts as failed the added files that turned out to be damaged."""
    set_aside = {image.pk: image for image in collection.images.filter(status=Image.Status.FAILED)}
    report.failed += [
        Refusal(set_aside[pk].name, set_aside[pk].error) for pk in report.added if pk in set_aside
    ]
    report.added = [pk for pk in report.added if pk not in set_aside]


def _read(
    collection: Collection, sources: Iterable[Source], labels: Labels, report: Report
) -> Iterator[_Arrival]:
    for source in sources:
        try:
            data = source.read()
            header = decoding.probe(data)
        except UserError as error:
            report.failed.append(Refusal(source.name, str(error)))
            continue
        image = Image(
            collection=collection,
            name=source.name,
            sha256=originals.digest(data),
            size=len(data),
            width=header.width,
            height=header.height,
            format=header.format,
            media_type=header.media_type,
            frames=header.frames,
            added_at=timezone.now(),
        )
        yield _Arrival(image, data, labels.of(source.name))


def _batches(arrivals: Iterable[_Arrival]) -> Iterator[list[_Arrival]]:
    batch: list[_Arrival] = []
    for arrival in arrivals:
        batch.append(arrival)
        if len(batch) == BATCH_FILES or sum(each.image.size for each in batch) > BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


def _store(collection: Collection, batch: list[_Arrival]) -> Report:
    report = Report()
    files = {arrival.image.sha256: arrival.data for arrival in batch}
    notes = originals.note_loose(files, keep=timedelta(hours=1))
    for sha256, data in files.items():
        originals.ensure(sha256, data)
    with changes.in_order(collection):
        _insert(collection, batch, report)
        LooseFile.objects.filter(id__in=notes).delete()
    return report


def _insert(collection: Collection, batch: list[_Arrival], report: Report) -> None:
    alike = collection.images.filter(
        name__in={arrival.image.name for arrival in batch},
        sha256__in={arrival.image.sha256 for arrival in batch},
    )
    known = {
        (image.name, image.sha256): image for image in alike.only("collection", "name", "sha256", "status")
    }
    new, retried = [], []
    for arrival in batch:
        image = known.setdefault((arrival.image.name, arrival.image.sha256), arrival.image)
        if image is arrival.image:
            new.append(arrival)
        elif image.status == Image.Status.FAILED:
            image.status = Image.Status.LIVE
            retried.append(image.pk)
        else:
            report.skipped += 1
            report.binned += image.status == Image.Status.BINNED
    if not new and not retried:
        return
    collection.touch()
    category_ids = categories.ids_for(collection, {arrival.category for arrival in new})
    for arrival in new:
        arrival.image.pk = None  # An attempt that was rolled back gave it one.
        arrival.image.category_id = category_ids[arrival.category]
    report.added += [image.pk for image in Image.objects.bulk_create(arrival.image for arrival in new)]
    Image.objects.filter(id__in=retried).retry()
    report.added += retried
