"""One descriptor's vectors over one collection."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..descriptor import Descriptor
from ..picture import Floats
from .whitening import Whitening

Ids = NDArray[np.int64]
Keys = NDArray[np.uint64]

SAMPLE_SIZE = 2048
BLOCK_ROWS = 4096


class Space(ABC):
    """An immutable snapshot, on which statistics of the collection are cached.

    `ids` ascend. `keys`, aligned with them, are the start of each picture's content hash: they
    break ties and choose the sample, so that neither depends on the order of insertion.
    """

    # Whether a search for the first few should take a shortlist from `nearest` instead of scanning.
    approximate: bool = False

    def __init__(self, descriptor: Descriptor, ids: Ids, keys: Keys) -> None:
        self.descriptor = descriptor
        self.ids = ids
        self.keys = keys
        self._shared: WeakKeyDictionary[Space, Ids] = WeakKeyDictionary()

    @abstractmethod
    def vectors(self, ids: Ids) -> Floats:
        """The stored vectors of these pictures, in the order asked for."""

    @abstractmethod
    def scan(self, measure: Callable[[Floats], Floats]) -> Floats:
        """`measure`, from an (m, d) block to (m,) values, over every vector; aligned with `ids`."""

    def nearest(self, query: Floats, count: int, allowed: Ids | None) -> Ids:
        """About the `count` allowed pictures whose inner product with `query` is greatest.

        This one is exact; an approximate space answers from its index instead.
        """
        rows = np.arange(len(self.ids)) if allowed is None else self.rows(allowed)
        distances = -self.scan(lambda block: block @ query)[rows]
        return self.ids[rows[smallest(distances, self.keys[rows], count)]]

    def rows(self, ids: Ids) -> Ids:
        """Where these pictures, all of which are here, stand in `ids`."""
        if _same(ids, self.ids):
            return np.arange(len(ids))
        if len(ids) <= len(self.ids) // 8:
            return np.searchsorted(self.ids, ids)
        # For this many, a table is far quicker. Its gaps are never touched, and so take no memory.
        table = np.empty(self.ids[-1] - self.ids[0] + 1, np.int64)
        table[self.ids - self.ids[0]] = np.arange(len(self.ids))
        return table[ids - self.ids[0]]

    def holds(self, ids: Ids) -> NDArray[np.bool_]:
        return among(self.ids, ids)

    def shared_with(self, other: "Space") -> Ids:
        """The pictures that both spaces hold: `ids` itself if the other lacks none."""
        if other not in self._shared:
            self._shared[other] = self._held_by(other)
        return self._shared[other]

    def _held_by(self, other: "Space") -> Ids:
        if _same(self.ids, other.ids):
            return self.ids
        held = np.isin(self.ids, other.ids)
        return self.ids if held.all() else self.ids[held]

    @cached_property
    def sample_rows(self) -> Ids:
        return smallest(self.keys, self.keys, SAMPLE_SIZE)

    @cached_property
    def sample(self) -> "Sample":
        rows = self.sample_rows
        return Sample(self.descriptor, self.ids[rows], self.keys[rows], self.vectors(self.ids[rows]))

    def comparable(self, vectors: Floats) -> Floats:
        """Stored vectors as the descriptor's distance takes them."""
        return self.sample.standardise(vectors) if self.descriptor.standardised else vectors

    @property
    def whitening(self) -> Whitening:
        return self.sample.whitening


@dataclass(frozen=True, eq=False)
class Sample:
    """The pictures with the smallest keys, in that order: the source of every statistic."""

    descriptor: Descriptor
    ids: Ids
    keys: Keys
    vectors: Floats

    def outlasts(self, gone: Ids, added: Keys) -> bool:
        """Whether it is still the sample after this change, as it nearly always is in a large collection."""
        full = len(self.ids) == SAMPLE_SIZE
        return full and not np.isin(gone, self.ids).any() and bool((added > self.keys[-1]).all())

    def standardise(self, vectors: Floats) -> Floats:
        mean, reach = self._gaussian
        scaled = vectors - mean
        scaled /= reach
        return scaled.clip(-1, 1, out=scaled)

    @cached_property
    def whitening(self) -> Whitening:
        return Whitening.fit(self.standardise(self.vectors) if self.descriptor.standardised else self.vectors)

    @cached_property
    def _gaussian(self) -> tuple[Floats, Floats]:
        mean = self.vectors.mean(axis=0, dtype=np.float64)
        deviation = self.vectors.std(axis=0, dtype=np.float64)
        return mean.astype(np.float32), np.where(deviation > 0, 3 * deviation, 1).astype(np.float32)


class ArraySpace(Space):
    """A space held in memory, with one row of `matrix` for each id."""

    def __init__(self, descriptor: Descriptor, ids: Ids, keys: Keys, matrix: Floats) -> None:
        super().__init__(descriptor, ids, keys)
        self.matrix = matrix

    def vectors(self, ids: Ids) -> Floats:
        return self.matrix[self.rows(ids)]

    def scan(self, measure: Callable[[Floats], Floats]) -> Floats:
        values = np.empty(len(self.matrix), np.float32)
        for start in range(0, len(values), BLOCK_ROWS):
            values[start : start + BLOCK_ROWS] = measure(self.matrix[start : start + BLOCK_ROWS])
        return values


def _same(ids: Ids, others: Ids) -> bool:
    return ids is others or np.array_equal(ids, others)


def among(ascending: Ids, ids: Ids) -> NDArray[np.bool_]:
    """Which of a few `ids` are in a long ascending array, without a pass over it."""
    return np.searchsorted(ascending, ids, "right") > np.searchsorted(ascending, ids)


def smallest(values: NDArray[np.number], keys: Keys, count: int | None = None) -> Ids:
    """Positions of the `count` smallest values (or of all), in order, with ties broken by key."""
    if count is None or count >= len(values):
        return _in_order(values, keys)
    within = np.flatnonzero(values <= np.partition(values, count)[count])
    return within[_in_order(values[within], keys[within])[:count]]


def _in_order(values: NDArray[np.number], keys: Keys) -> Ids:
    """What `np.lexsort((keys, values))` gives, several times faster: only the ties go through that."""
    order = np.argsort(values)
    repeats = np.flatnonzero(values[order[1:]] == values[order[:-1]])
    places = np.union1d(repeats, repeats + 1)
    tied = np.sort(order[places])
    order[places] = tied[np.lexsort((keys[tied], values[tied]))]
    return order
