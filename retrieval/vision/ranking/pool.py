"""The pictures that one search may return, and how the nearest of them are found."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from ..picture import Floats
from .fusion import Fused, Term
from .space import Ids, among, smallest

# Each further tier of a search through indexes reaches this many times deeper.
TIER_GROWTH = 4


class Pool:
    """The allowed pictures that every term's space holds, less the excluded ones."""

    def __init__(self, terms: list[Term], allowed: Ids | None, exclude: Ids, *, exact: bool) -> None:
        self._lead = terms[0].space
        ids = reduce(_within, (self._lead.shared_with(term.space) for term in terms[1:]), self._lead.ids)
        self._ids = ids if allowed is None else np.sort(allowed[among(ids, allowed)])
        exclude = np.unique(exclude)
        self._excluded = exclude[among(self._ids, exclude)]
        self.total = len(self._ids) - len(self._excluded)
        # Indexes can choose the candidates only where their spaces carry most of the weight.
        self.scanned = (
            exact or sum(term.weight * (1 if term.space.approximate else -1) for term in terms) <= 0
        )

    def nearest(self, fused: Fused, count: int, depth: int, skip: Ids | None = None) -> tuple[Ids, Floats]:
        """The `count` nearest pictures that are not in `skip`, with their distances.

        Indexes are asked at fixed depths, starting from `depth`, and each answer's new pictures
        follow all earlier ones. So the order does not depend on `count`.
        """
        skip = self._excluded if skip is None else np.concatenate([self._excluded, skip])
        ids, distances = np.empty(0, np.int64), np.empty(0, np.float32)
        for found in self._tiers(fused.terms, depth + len(skip)):
            fresh = ~np.isin(found, np.concatenate([skip, ids]))
            tier, measured = found[fresh], fused.distances(found)[fresh]
            order = smallest(measured, self._lead.keys[self._lead.rows(found)][fresh], count - len(ids))
            ids, distances = np.concatenate([ids, tier[order]]), np.concatenate([distances, measured[order]])
            if len(ids) >= count:
                break
        return ids, distances

    def _tiers(self, terms: list[Term], depth: int) -> Iterator[Ids]:
        while not self.scanned and depth < len(self._ids):
            found = [
                term.space.nearest(probe, depth, None if len(self._ids) == len(term.space.ids) else self._ids)
                for term in terms
                if term.space.approximate
                for probe in term.probes()
            ]
            yield np.unique(np.concatenate(found))
            depth *= TIER_GROWTH
        yield self._ids


def _within(ids: Ids, others: Ids) -> Ids:
    return ids if ids is others else ids[np.isin(ids, others)]
