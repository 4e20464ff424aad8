"""Fills CBIR_DATA_DIR with a synthetic collection made from a real one's vectors.

A learned vector is a real one plus 0.6 times the difference of two others drawn at random, at unit
length. A hand-made vector, like the small picture, is 70% of that real one and 30% of another.
"""

# ruff: noqa: E402  Models can be imported only once Django is set up.

import hashlib
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import django
import numpy as np

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cbirsite.settings")
django.setup()

import cv2
from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from retrieval import index
from retrieval.models import Collection, Image
from retrieval.services import categories, choice, collections, learned, originals, startup
from retrieval.vision.picture import Floats

CATEGORIES = 1000
CHUNK = 10_000
INSERT = (
    "INSERT INTO retrieval_feature (image_id, collection_id, descriptor, version, state, error, vector)"
    " VALUES (%s, %s, %s, %s, 0, '', %s)"
)


def make(real: Path, size: int, whole: bool) -> None:
    startup.prepare_database()
    collection = collections.create("big")
    kinds = categories.ids_for(
        collection, [f"kind {number}" for number in range(min(CATEGORIES, size // 10))]
    )
    descriptors = [each for each in learned.descriptors() if whole or each.model]
    with closing(sqlite3.connect(real)) as source:
        query = "SELECT vector FROM retrieval_feature WHERE descriptor = ? ORDER BY image_id"
        vectors = {
            each.name: np.array([np.frombuffer(row[0], "<f4") for row in source.execute(query, [each.name])])
            for each in descriptors
        }
        hashes = [row[0] for row in source.execute("SELECT sha256 FROM retrieval_image ORDER BY id")]
    pictures = (
        [_small(real.parent / originals.path(sha256, originals.THUMBNAILS)) for sha256 in hashes]
        if whole
        else []
    )
    chance = np.random.default_rng(size)
    for start in range(0, size, CHUNK):
        draws = chance.integers(len(hashes), size=(3, min(CHUNK, size - start)))
        with transaction.atomic():
            images = _images(collection, kinds, start, draws, pictures)
            for each in descriptors:
                made = _mixed(vectors[each.name][draws], learned=bool(each.model))
                rows = [
                    (image.pk, collection.pk, each.name, each.version, row.tobytes())
                    for image, row in zip(images, made, strict=True)
                ]
                connection.cursor().executemany(INSERT, rows)
    choice.method(collection, choice.AUTO)
    index.wait_for_rebuilds()


def _small(path: Path) -> np.ndarray:
    return cv2.resize(np.asarray(cv2.imread(str(path))), (128, 96), interpolation=cv2.INTER_AREA)


def _mixed(real: Floats, *, learned: bool) -> Floats:
    if not learned:
        return 0.7 * real[0] + 0.3 * real[1]
    vectors = real[0] + 0.6 * (real[1] - real[2])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _images(
    collection: Collection,
    kinds: dict[str, int | None],
    start: int,
    draws: np.ndarray,
    pictures: list[np.ndarray],
) -> list[Image]:
    """One in ten is unlabelled."""
    images, names, revision = [], list(kinds), collection.touch()
    for number, (first, second, _) in enumerate(draws.T, start):
        data = str(number).encode()
        if pictures:
            data = (
                cv2.imencode(".jpg", cv2.addWeighted(pictures[first], 0.7, pictures[second], 0.3, 0))[
                    1
                ].tobytes()
                + data
            )
        sha256, kind = hashlib.sha256(data).hexdigest(), names[first % len(names)]
        for folder in (originals.ORIGINALS, originals.THUMBNAILS) if pictures else ():
            path = settings.DATA_DIR / originals.path(sha256, folder)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        facts = {"size": len(data), "width": 128, "height": 96, "format": "JPEG", "media_type": "image/jpeg"}
        image = Image(collection=collection, name=f"{kind}/{number}.jpg", sha256=sha256, due="", **facts)
        image.category_id, image.revision, image.added_at = (
            kinds[kind] if number % 10 else None,
            revision,
            timezone.now(),
        )
        images.append(image)
    return Image.objects.bulk_create(images)


if __name__ == "__main__":
    make(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3] == "1")
