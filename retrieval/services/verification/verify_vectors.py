"""Checks one kind of feature in one collection against the pictures, and its index against both."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import FilteredRelation, Q

from retrieval.batches import batched
from retrieval.index import rows as index_rows
from retrieval.index import snapshots
from retrieval.index.layers import Layers
from retrieval.models import Collection, Feature, Image
from retrieval.services.features import learned_models, recompute
from retrieval.vision.descriptor import Extractor

from .findings import MAX_NAMED, Finding, Kind, name_pictures

_DETAILS = {
    Kind.BAD_VECTOR: "Vectors of the wrong length, or not finite: {:,}.",
    Kind.MISSING_FEATURE: "Pictures that lack this feature and are not waiting for it: {:,}.",
    Kind.WRONG_INDEX: "Pictures on which the index and the database disagree: {:,}.",
}


class _Row(NamedTuple):
    id: int
    status: int
    due: str
    error: str
    revision: int
    state: int | None
    vector: bytes | None


def check(
    collection: Collection, descriptor: Extractor, repair: bool, advance: Callable[[int], None]
) -> Iterator[Finding]:
    subject, space, damage = f"{collection.slug}/{descriptor.name}", None, ""
    try:
        # Read before the rows, so that they are at least as new as it is.
        space = snapshots.read(collection, descriptor)
    except FileNotFoundError:
        pass
    except Exception as error:
        damage = f"The index cannot be read ({error})."
    faults: dict[Kind, list[int]] = defaultdict(list)
    ids = index_rows.id_array(collection.images.all())
    for batch in batched(map(int, ids), 2000):
        for kind, pk in _find_faults(_read_rows(batch, descriptor), descriptor, space):
            faults[kind].append(pk)
        advance(len(batch))
    now = Collection.objects.filter(pk=collection.pk).first()
    if now is None or descriptor not in learned_models.list_descriptors():
        return  # It was deleted or turned off meanwhile.
    if space is not None and _is_from_other_database(space, now, ids):
        damage = "The index was made from another state of the database."
    if repair:
        for kind, faulty in faults.items():
            _recompute(now, descriptor, faulty, discard=kind == Kind.BAD_VECTOR)
        if damage or Kind.WRONG_INDEX in faults:
            snapshots.save(now, index_rows.load(now, descriptor, now.revision).rebuild())
    if damage:
        yield Finding(Kind.DAMAGED_INDEX, subject, damage, repaired=repair)
    for kind, faulty in faults.items():
        pictures = name_pictures(Image.objects.filter(id__in=faulty[:MAX_NAMED]))
        yield Finding(kind, subject, _DETAILS[kind].format(len(faulty)), pictures, repair)


def _read_rows(ids: list[int], descriptor: Extractor) -> list[_Row]:
    """Reads pictures with their features in one statement, so that both are of the same moment."""
    current = Q(features__descriptor=descriptor.name, features__version=descriptor.version)
    images = Image.objects.filter(id__among=ids).annotate(own=FilteredRelation("features", condition=current))
    return list(map(_Row._make, images.values_list(*_Row._fields[:5], "own__state", "own__vector")))


def _find_faults(rows: list[_Row], descriptor: Extractor, space: Layers | None) -> Iterator[tuple[Kind, int]]:
    settled = []
    for row, valid in zip(rows, descriptor.find_valid([row.vector or b"" for row in rows]), strict=True):
        if row.vector is None:
            if not row.due and not row.error:
                yield Kind.MISSING_FEATURE, row.id
        elif not valid:
            if row.state != Feature.State.FAILED:
                yield Kind.BAD_VECTOR, row.id
        # What changed after the index was saved is applied to it whenever it is loaded.
        elif space is not None and row.revision <= space.revision and not row.due:
            settled.append(row)
    if space is not None:
        yield from ((Kind.WRONG_INDEX, pk) for pk in _disagreements(space, settled))


def _disagreements(space: Layers, rows: list[_Row]) -> list[int]:
    ids = np.array([row.id for row in rows], np.int64)
    indexed = np.isin(ids, space.ids)
    wrong = indexed != (np.array([row.status for row in rows]) == Image.Status.LIVE.value)
    if indexed.any():
        wrong[indexed] |= ~space.agrees(ids[indexed], [row.vector or b"" for row in compress(rows, indexed)])
    return ids[wrong].tolist()


def _is_from_other_database(space: Layers, collection: Collection, ids: np.ndarray) -> bool:
    unknown_ids = collection.purged_revision <= space.revision and not np.isin(space.ids, ids).all()
    return unknown_ids or space.revision > collection.revision


def _recompute(collection: Collection, descriptor: Extractor, ids: list[int], discard: bool) -> None:
    """Has the vectors computed again. Where index and database disagree, either may be the wrong one."""
    for batch in batched(ids, recompute.BATCH):
        with transaction.atomic():
            recompute.mark_due(collection, batch, [descriptor], again=True)
            if discard:
                Feature.objects.filter(image__in=batch, descriptor=descriptor.name).delete()
