"""Reads vectors, and answers filters, from the database."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet

from retrieval.models import Collection, Feature, Image
from retrieval.models.images import VECTOR_TYPE
from retrieval.vision.descriptor import Descriptor
from retrieval.vision.ranking import Filter, Ids
from retrieval.vision.ranking.ids import Mask

from .segments import Flat
from .stored import StoredSpace

CHUNK = 5000

# Is told what share of the vectors has been read.
OnShare = Callable[[float], None]


def id_array(images: QuerySet[Image]) -> Ids:
    """The pictures' ids, ascending."""
    return np.sort(np.fromiter(images.values_list("id", flat=True).iterator(CHUNK), np.int64))


def make_filter(images: QuerySet[Image]) -> Filter:
    """A filter that passes these pictures. It reads nothing until it is asked."""

    def allows(ids: Ids) -> Mask:
        # As a subquery for each id, or SQLite would walk the whole collection to find a few.
        passes = Exists(images.filter(pk=OuterRef("pk")))
        return np.isin(ids, id_array(Image.objects.filter(passes, id__among=ids.tolist())))

    return Filter(allows, cache(partial(id_array, images)))


def load(
    collection: Collection, descriptor: Descriptor, revision: int, progress: OnShare = lambda share: None
) -> StoredSpace:
    """A space of all the collection's pictures."""
    return StoredSpace(descriptor, revision, _read(descriptor, id_array(collection.images.live()), progress))


def catch_up(
    space: StoredSpace, collection: Collection, revision: int, purged: int, progress: OnShare
) -> StoredSpace:
    """Applies what changed after the space's revision.

    Rows newer than `revision` may be among those; the next call applies them again, to the same effect.
    """
    stale = changed = id_array(collection.images.filter(revision__gt=space.revision))
    if purged > space.revision:
        stale = np.union1d(changed, np.setdiff1d(space.ids, id_array(collection.images.live())))
    if not len(stale):
        space.revision = revision  # Only labels changed, so the statistics cached on it still hold.
        return space
    return space.with_changes(revision, stale, _read(space.descriptor, changed, progress))


def _read(descriptor: Descriptor, wanted: Ids, progress: OnShare) -> Flat:
    """The usable vectors of those among the ascending ids that are in their collection."""
    ids, keys = np.empty(len(wanted), np.int64), np.empty(len(wanted), np.uint64)
    matrix = np.empty((len(wanted), descriptor.size), np.float32)
    features = Feature.objects.filter(
        descriptor=descriptor.name, version=descriptor.version, image__status=Image.Status.LIVE
    )
    length, end = descriptor.size * VECTOR_TYPE.itemsize, 0
    for start in range(0, len(wanted), CHUNK):
        progress(start / len(wanted))
        chunk = features.filter(image__among=wanted[start : start + CHUNK].tolist())
        rows = [row for row in chunk.values_list("image", "image__sha256", "vector") if len(row[2]) == length]
        rows.sort(key=lambda row: row[0])
        vectors = np.frombuffer(b"".join(row[2] for row in rows), VECTOR_TYPE).reshape(-1, descriptor.size)
        sound = np.isfinite(vectors).all(axis=1)
        place = slice(end, end := end + int(sound.sum()))
        ids[place] = np.array([row[0] for row in rows], np.int64)[sound]
        keys[place] = np.array([int(row[1][:16], 16) for row in rows], np.uint64)[sound]
        matrix[place] = vectors[sound]
    return Flat(ids[:end], keys[:end], matrix[:end])
