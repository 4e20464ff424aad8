"""Adds what a backup holds and this installation lacks. Run again, it goes on where it stopped."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import BinaryIO

import numpy as np
from django.db import transaction

from retrieval.errors import UserError
from retrieval.files.backup import records
from retrieval.files.backup.reading import DamagedBackupError, Reader
from retrieval.models import Collection, Feature, Image, LooseFile, Setting
from retrieval.models.images import FeatureRow
from retrieval.vision.decoding.header import MEDIA_TYPES
from retrieval.vision.descriptor import Descriptor
from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.encoders import MODELS

from .. import categories, collections, learned, names, originals, upgrades
from ..jobs import Progress
from . import backup_users, stored_files
from .stored_files import Fault

# A picture's vectors by descriptor.
Vectors = dict[str, bytes]


@dataclass
class Report:
    collections: list[str] = field(default_factory=list)
    added: int = 0
    skipped: int = 0
    users: int = 0
    without_original: int = 0

    def __str__(self) -> str:
        lost = f" The backup lacks the files of {self.without_original:,}." if self.without_original else ""
        pictures = f"Pictures: {self.added:,} restored, {self.skipped:,} already there.{lost}"
        return f"{pictures} Users: {self.users:,} restored."


def from_file(file: BinaryIO, progress: Progress) -> Report:
    """The first half of the progress is the check, during which nothing changes."""
    reader = Reader(file)
    manifest = reader.manifest
    done, total = 0, 2 * sum(len(record.parts) for record in manifest.collections)
    for record in manifest.collections:
        if not names.key(record.name):
            raise DamagedBackupError(records.MANIFEST, "has a collection without a name")
        for checksum in record.parts:
            _check(reader, checksum)
            progress(done := done + 1, total)

    report = Report(users=backup_users.load(manifest.users))
    for name in MODELS.keys() & manifest.models:
        upgrades.switch_model(name, on=True)
    for record in manifest.collections:
        collection = _collection(record)
        report.collections.append(collection.slug)
        for checksum in record.parts:
            _restore_part(reader, reader.part(checksum), collection, report)
            progress(done := done + 1, total)
    return report


def _check(reader: Reader, checksum: str) -> None:
    part = reader.part(checksum)
    list(reader.vectors(part))
    if any(picture.format not in MEDIA_TYPES for picture in part.pictures):
        raise DamagedBackupError(records.part_entry(checksum), "names a picture format that is not known")
    for sha256 in _files(part):
        reader.original(sha256)


def _files(part: records.Part) -> set[str]:
    return {picture.sha256 for picture in part.pictures if picture.has_original}


@transaction.atomic
def _collection(record: records.Collection) -> Collection:
    Setting.locked("collections")
    collection = Collection.objects.filter(key=names.key(record.name)).first()
    if collection is None:
        collection = collections.create(record.name, record.description)
        collection.created_at = record.created_at
        if not Collection.objects.filter(slug=record.slug).exists():
            collection.slug = record.slug
        collection.save()
    collection.touch()
    categories.ids_for(collection, record.categories)
    return collection


def _restore_part(reader: Reader, part: records.Part, collection: Collection, report: Report) -> None:
    notes = originals.note_loose(_files(part), keep=timedelta(hours=12))
    for sha256 in _files(part):
        stored = stored_files.read_sound(sha256)
        if stored is Fault.ALTERED:
            stored_files.quarantine(originals.path(sha256))
        if isinstance(stored, Fault):
            originals.write(sha256, reader.original(sha256))
    arrivals = list(zip(part.pictures, _usable_vectors(reader, part), strict=True))
    with transaction.atomic():
        if not Collection.objects.select_for_update(no_key=True).filter(pk=collection.pk):
            raise UserError(f"{collection} was deleted while it was being restored.")
        added = _insert(collection, arrivals)
        LooseFile.objects.filter(id__in=notes).delete()
    report.added += added
    report.skipped += len(arrivals) - added
    report.without_original += sum(not picture.has_original for picture in part.pictures)


def _usable_vectors(reader: Reader, part: records.Part) -> list[Vectors]:
    """Those that this release would compute. The others are left to extraction."""
    vectors: list[Vectors] = [{} for _ in part.pictures]
    for block, matrix in reader.vectors(part):
        descriptor = DESCRIPTORS.get(block.descriptor)
        if descriptor and (descriptor.version, descriptor.size) == (block.version, block.size):
            for place in np.flatnonzero(np.isfinite(matrix).all(axis=1)):
                vectors[block.rows[place]][descriptor.name] = matrix[place].tobytes()
    return vectors


def _due(lacking: list[Descriptor]) -> str:
    """A model's name where only models' vectors lack, so that `auto` knows to do without that model."""
    return min(
        (each.model or Image.DUE_NOW for each in lacking), key=lambda due: due != Image.DUE_NOW, default=""
    )


def _insert(collection: Collection, arrivals: list[tuple[records.Picture, Vectors]]) -> int:
    same_bytes = Image.objects.filter(sha256__in={picture.sha256 for picture, _ in arrivals})
    known = set(same_bytes.values_list("collection", "name", "sha256"))
    unique = {(collection.pk, picture.name, picture.sha256): (picture, each) for picture, each in arrivals}
    new = [arrival for identity, arrival in unique.items() if identity not in known]
    if not new:
        return 0
    revision = collection.touch()
    category_ids = categories.ids_for(collection, {picture.category for picture, _ in new})
    wanted = learned.descriptors()
    images = Image.objects.bulk_create(
        Image(
            collection=collection,
            category_id=category_ids[picture.category],
            status=Image.Status[picture.status.upper()],
            media_type=MEDIA_TYPES[picture.format],
            due="" if picture.error else _due([each for each in wanted if each.name not in vectors]),
            revision=revision,
            **picture.model_dump(exclude={"category", "status", "has_original"}),
        )
        for picture, vectors in new
    )
    Feature.store(
        FeatureRow(image.pk, collection.pk, name, DESCRIPTORS[name].version, vector)
        for image, (_, vectors) in zip(images, new, strict=True)
        for name, vector in vectors.items()
    )
    return len(new)
