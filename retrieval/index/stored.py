"""A collection's vectors of one descriptor, as ranking searches them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np
from django.conf import settings

from retrieval.vision.descriptor import Descriptor
from retrieval.vision.distances import Cosine
from retrieval.vision.picture import Floats
from retrieval.vision.ranking import Ids, Space
from retrieval.vision.ranking.ids import Mask
from retrieval.vision.ranking.space import BLOCK_ROWS
from retrieval.vision.ranking.statistics import SAMPLE_SIZE

from .layers import Layers
from .segments import Clustered, Flat

CLUSTER_FROM = 150_000
# A clustered segment keeps its vectors in half precision.
TOLERANCE = 1e-3

_scanners = ThreadPoolExecutor(settings.CORES, "scan")


class StoredSpace(Layers[Flat | Clustered, Flat], Space):
    descriptor: Descriptor

    def __init__(
        self,
        descriptor: Descriptor,
        revision: int,
        base: Flat | Clustered,
        current: Mask | None = None,
        recent: Flat | None = None,
    ) -> None:
        recent = recent or Flat(base.ids[:0], base.keys[:0], np.empty((0, descriptor.size), np.float32))
        Layers.__init__(self, descriptor, revision, base, current, recent)
        Space.__init__(self, descriptor, self.ids, self.keys)
        self.approximate = isinstance(base, Clustered)

    def with_changes(self, revision: int, stale: Ids, fresh: Flat) -> Self:
        space = super().with_changes(revision, stale, fresh)
        if "statistics" in vars(self) and self.statistics.is_valid_after(stale, fresh.keys):
            space.statistics = self.statistics
        return space

    @property
    def nbytes(self) -> int:
        """About how much memory it takes, with its statistics' sample."""
        sample = min(len(self.ids), SAMPLE_SIZE) * self.descriptor.size * 4
        return super().nbytes + sample

    @property
    def needs_rebuild(self) -> bool:
        return super().needs_rebuild or (self._large and not self.approximate)

    def rebuild(self) -> "StoredSpace":
        """The same vectors in one segment, of the kind that suits their number."""
        if self._large:
            base: Flat | Clustered = Clustered.build(self.ids, self.keys, self.vectors)
        else:
            base = Flat(self.ids, self.keys, self.vectors(self.ids))
        return StoredSpace(self.descriptor, self.revision, base)

    def vectors(self, ids: Ids) -> Floats:
        slots = self.rows(ids) if self._slots is None else self._slots[self.rows(ids)]
        old = slots < len(self.base.ids)
        if old.all():
            return self.base.take(slots)
        vectors = np.empty((len(ids), self.descriptor.size), np.float32)
        vectors[old] = self.base.take(slots[old])
        vectors[~old] = self.recent.take(slots[~old] - len(self.base.ids))
        return vectors

    def scan(self, measure: Callable[[Floats], Floats]) -> Floats:
        blocks = [
            (segment, slice(start, start + BLOCK_ROWS))
            for segment in (self.base, self.recent)
            for start in range(0, len(segment.ids), BLOCK_ROWS)
        ]
        each = _scanners.map if len(blocks) > 6 else map
        parts = each(lambda block: measure(block[0].take(block[1])), blocks)
        values = np.concatenate([np.empty(0, np.float32), *parts])
        return values if self._slots is None else values[self._slots]

    def nearest(self, query: Floats, count: int, within: Ids | None) -> Ids:
        in_base, in_recent = self.current, None
        if within is not None:
            in_base = np.zeros(len(self.base.ids), bool)
            in_base[self._base_rows(within)] = True
            in_base &= self._current_mask
            in_recent = np.isin(self.recent.ids, within)
        old_products, old_ids = self.base.nearest(query, count, in_base)
        new_products, new_ids = self.recent.nearest(query, count, in_recent)
        return np.r_[old_ids, new_ids][np.argsort(-np.r_[old_products, new_products])[:count]]

    def agrees(self, ids: Ids, stored: Sequence[bytes]) -> Mask:
        close = np.isclose(self.vectors(ids), self.descriptor.unpack(stored), TOLERANCE, TOLERANCE)
        return np.asarray(close.all(axis=1))

    @property
    def _large(self) -> bool:
        return len(self.ids) >= CLUSTER_FROM and isinstance(self.descriptor.distance, Cosine)
