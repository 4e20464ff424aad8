"""The pictures that one search may return, and how the nearest of them are found."""

from collections.abc import Callable, Iterator
from functools import partial, reduce

import numpy as np

from ..picture import Floats
from .fusion import Fused, Term
from .ids import Ids, Keys, among, smallest
from .query import Filter
from .space import Space

# Each further tier of a search through indexes reaches this many times deeper.
TIER_GROWTH = 4
# Checking a search's candidates against a filter that passes them all costs as much as listing this many
# ids. The fewer pass, the more candidates it takes.
CHECKING_COST = 10_000
# The share that passes is estimated from this many pictures.
FILTER_SAMPLE = 256
# A broad filter is asked about so many times the candidates that should do, before it is listed after all.
FILTER_MARGINS = (2, 16)


class Pool:
    """The pictures that every term's space holds and the filter passes, less the excluded ones."""

    def __init__(self, terms: list[Term], only: Filter | None, exclude: Ids, *, exact: bool) -> None:
        self._lead = terms[0].space
        self._ids = reduce(_intersect, (self._lead.shared_with(t.space) for t in terms[1:]), self._lead.ids)
        # A narrow filter is applied here, once. A broad one is kept, to be asked about candidates.
        self._broad, self._share = None, 0.0
        if only and len(self._ids) > CHECKING_COST:
            self._share = float(only.allows(self._lead.statistics.drawn[:FILTER_SAMPLE]).mean())
        if self._share**2 * len(self._ids) > CHECKING_COST:
            self._broad = only
        elif only:
            self._ids = self._list_allowed(only)
        exclude = np.unique(exclude)
        self._excluded = exclude[among(self._ids, exclude)]
        # Under a broad filter, this is only an upper bound.
        self.size = len(self._ids) - len(self._excluded)
        # Indexes can choose the candidates only where their spaces carry most of the weight.
        indexed = sum(term.weight * (1 if term.space.approximate else -1) for term in terms if term.liked)
        self.scanned = exact or indexed <= 0

    def nearest(self, fused: Fused, count: int, depth: int, skip: Ids | None = None) -> tuple[Ids, Floats]:
        """The `count` nearest pictures that are not in `skip`, with their distances.

        Indexes are asked at fixed depths, starting from `depth`, and each answer's new pictures
        follow all earlier ones. So the order does not depend on `count`.
        """
        skip = self._excluded if skip is None else np.concatenate([self._excluded, skip])
        ids, distances = np.empty(0, np.int64), np.empty(0, np.float32)
        for found in self._find_tiers(fused, depth + len(skip), count + len(skip)):
            fresh = ~np.isin(found, np.concatenate([skip, ids]))
            tier, measured = found[fresh], fused.distances(found)[fresh]
            order = smallest(measured, self.get_keys(found)[fresh], count - len(ids))
            ids, distances = np.concatenate([ids, tier[order]]), np.concatenate([distances, measured[order]])
            if len(ids) >= count:
                break
        return ids, distances

    def get_keys(self, ids: Ids) -> Keys:
        return self._lead.keys[self._lead.rows(ids)]

    def _find_tiers(self, fused: Fused, depth: int, count: int) -> Iterator[Ids]:
        """Ever larger sets of candidates. The last is sure to hold the `count` nearest."""
        while not self.scanned and depth < len(self._ids):
            found = [
                self._find_allowed(partial(_ask_index, term.space, probe), depth)
                for term in fused.terms
                if term.space.approximate and term.liked
                for probe in term.list_probes()
            ]
            yield np.unique(np.concatenate(found))
            depth *= TIER_GROWTH
        yield self._find_allowed(partial(self._scan, fused), count) if self._broad else self._ids

    def _find_allowed(self, find: Callable[[int, Ids], Ids], count: int) -> Ids:
        """The best `count` that pass the filter. `find` gives so many of some pictures, best first."""
        if not self._broad:
            return find(count, self._ids)
        for margin in FILTER_MARGINS:
            if (depth := int(margin * count / self._share)) < self._share * len(self._ids):
                found = find(depth, self._ids)
                if len(found := found[self._broad.allows(found)]) >= count:
                    return found[:count]
        return find(count, self._list_allowed(self._broad))

    def _scan(self, fused: Fused, count: int, ids: Ids) -> Ids:
        return ids[smallest(fused.distances(ids), self.get_keys(ids), count)]

    def _list_allowed(self, only: Filter) -> Ids:
        allowed = only.list_ids()
        return np.sort(allowed[among(self._ids, allowed)])


def _ask_index(space: Space, probe: Floats, count: int, ids: Ids) -> Ids:
    return space.nearest(probe, count, None if len(ids) == len(space.ids) else ids)


def _intersect(ids: Ids, others: Ids) -> Ids:
    return ids if ids is others else ids[np.isin(ids, others)]
