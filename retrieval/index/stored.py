"""A collection's vectors of one descriptor: a large segment, less what has gone, plus what is recent."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
from django.conf import settings

from retrieval.vision.descriptor import Descriptor
from retrieval.vision.distances import Cosine
from retrieval.vision.picture import Floats
from retrieval.vision.ranking import Ids, Space
from retrieval.vision.ranking.ids import Mask, among
from retrieval.vision.ranking.space import BLOCK_ROWS
from retrieval.vision.ranking.statistics import SAMPLE_SIZE

from .segments import Clustered, Flat, Segment

CLUSTER_FROM = 150_000
# The share of a base segment that may change before it is rebuilt.
DRIFT = 0.04

_scanners = ThreadPoolExecutor(settings.CORES, "scan")


class StoredSpace(Space):
    """A space as of one revision. `base.ids` ascend, and `current` says which still count (None for all)."""

    def __init__(
        self,
        descriptor: Descriptor,
        revision: int,
        base: Segment,
        current: Mask | None = None,
        recent: Flat | None = None,
    ) -> None:
        recent = recent or Flat(base.ids[:0], base.keys[:0], np.empty((0, descriptor.size), np.float32))
        self.revision, self.base, self.current, self.recent = revision, base, current, recent
        self.approximate = isinstance(base, Clustered)
        # Where each picture's vector is: a row of `base`, or beyond those a row of `recent`.
        self._slots: Ids | None = None
        ids, keys = base.ids, base.keys
        if len(recent.ids):
            ids, keys = np.concatenate([ids, recent.ids]), np.concatenate([keys, recent.keys])
        if current is not None or (np.diff(ids[max(len(base.ids) - 1, 0) :]) < 0).any():
            slots = np.flatnonzero(np.r_[self._current_mask, np.ones(len(recent.ids), bool)])
            self._slots = slots[np.argsort(ids[slots], kind="stable")]
            ids, keys = ids[self._slots], keys[self._slots]
        super().__init__(descriptor, ids, keys)

    def with_changes(self, revision: int, stale: Ids, fresh: Flat) -> "StoredSpace":
        """A new space, without the vectors of `stale` and with those of `fresh`, which are among `stale`."""
        rows, current = self._base_rows(stale), self.current
        if len(rows):
            current = self._current_mask.copy()
            current[rows] = False
        recent = self.recent.with_changes(stale, fresh)
        space = StoredSpace(self.descriptor, revision, self.base, current, recent)
        if "statistics" in vars(self) and self.statistics.is_valid_after(stale, fresh.keys):
            space.statistics = self.statistics
        return space

    @property
    def nbytes(self) -> int:
        """About how much memory it takes, with its statistics' sample."""
        sample = min(len(self.ids), SAMPLE_SIZE) * self.descriptor.size * 4
        return self.base.nbytes + self.recent.nbytes + sample

    @property
    def needs_rebuild(self) -> bool:
        gone = len(self.base.ids) + len(self.recent.ids) - len(self.ids)
        changes = gone + len(self.recent.ids)
        return changes > max(DRIFT * len(self.base.ids), 200) or (self._large and not self.approximate)

    def rebuild(self) -> "StoredSpace":
        """The same vectors in one segment, of the kind that suits their number."""
        if self._large:
            base: Segment = Clustered.build(self.ids, self.keys, self.vectors)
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

    def _base_rows(self, ids: Ids) -> Ids:
        return np.searchsorted(self.base.ids, ids[among(self.base.ids, ids)])

    @property
    def _large(self) -> bool:
        return len(self.ids) >= CLUSTER_FROM and isinstance(self.descriptor.distance, Cosine)

    @cached_property
    def _current_mask(self) -> Mask:
        return np.ones(len(self.base.ids), bool) if self.current is None else self.current
