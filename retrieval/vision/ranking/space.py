"""A space: one descriptor's vectors of one collection's pictures."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from ..descriptor import Descriptor
from ..picture import Floats
from .ids import Ids, Keys, Mask, among, smallest
from .statistics import Statistics

BLOCK_ROWS = 4096


class Space(ABC):
    """Fetches pictures' vectors, and finds the nearest. It never changes. `ids` ascend; `keys` match."""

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

    @abstractmethod
    def nearest(self, query: Floats, count: int, within: Ids | None) -> Ids:
        """The `count` pictures, of `within` or of all, with the greatest inner product, best first."""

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

    def holds(self, ids: Ids) -> Mask:
        return among(self.ids, ids)

    def shared_with(self, other: "Space") -> Ids:
        """The pictures that both spaces hold: `ids` itself if the other lacks none."""
        if other not in self._shared:
            held = np.True_ if _same(self.ids, other.ids) else np.isin(self.ids, other.ids)
            self._shared[other] = self.ids if held.all() else self.ids[held]
        return self._shared[other]

    @cached_property
    def statistics(self) -> Statistics:
        return Statistics.draw(self.descriptor, self.ids, self.keys, self.vectors)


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

    def nearest(self, query: Floats, count: int, within: Ids | None) -> Ids:
        ids = self.ids if within is None else within
        return ids[smallest(-self.vectors(ids) @ query, self.keys[self.rows(ids)], count)]


def _same(ids: Ids, others: Ids) -> bool:
    return ids is others or np.array_equal(ids, others)
