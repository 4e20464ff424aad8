"""What every index is made of: a large segment, less what has gone from it, plus what is recent."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from retrieval.vision.descriptor import Extractor
from retrieval.vision.ranking.ids import Ids, Keys, Mask, among

# The share of a base segment that may change before it is rebuilt.
DRIFT = 0.04


class Segment(Protocol):
    """An unchanging set of pictures' features. `ids` ascend, and `keys` match them."""

    @property
    def ids(self) -> Ids: ...
    @property
    def keys(self) -> Keys: ...
    @property
    def nbytes(self) -> int: ...
    def to_arrays(self) -> dict[str, Any]: ...


class SmallSegment(Segment, Protocol):
    def with_changes(self, stale: Ids, fresh: Self) -> Self: ...


Base = TypeVar("Base", bound=Segment)
Recent = TypeVar("Recent", bound=SmallSegment)


class Layers(ABC, Generic[Base, Recent]):
    """A collection's features as of one revision. `current` says which rows of `base` count (None: all)."""

    def __init__(
        self, descriptor: Extractor, revision: int, base: Base, current: Mask | None, recent: Recent
    ) -> None:
        self.descriptor, self.revision = descriptor, revision
        self.base, self.current, self.recent = base, current, recent
        # Where each picture is: a row of `base`, or beyond those a row of `recent`.
        self._slots: Ids | None = None
        ids, keys = base.ids, base.keys
        if len(recent.ids):
            ids, keys = np.concatenate([ids, recent.ids]), np.concatenate([keys, recent.keys])
        if current is not None or (np.diff(ids[max(len(base.ids) - 1, 0) :]) < 0).any():
            slots = np.flatnonzero(np.r_[self._current_mask, np.ones(len(recent.ids), bool)])
            self._slots = slots[np.argsort(ids[slots], kind="stable")]
            ids, keys = ids[self._slots], keys[self._slots]
        self.ids, self.keys = ids, keys

    def with_changes(self, revision: int, stale: Ids, fresh: Recent) -> Self:
        """A new index, without the features of `stale` and with those of `fresh`, which are among `stale`."""
        rows, current = self._base_rows(stale), self.current
        if len(rows):
            current = self._current_mask.copy()
            current[rows] = False
        recent = self.recent.with_changes(stale, fresh)
        return type(self)(self.descriptor, revision, self.base, current, recent)

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        return self.base.nbytes + self.recent.nbytes

    @property
    def needs_rebuild(self) -> bool:
        gone = len(self.base.ids) + len(self.recent.ids) - len(self.ids)
        return gone + len(self.recent.ids) > max(DRIFT * len(self.base.ids), 200)

    @abstractmethod
    def rebuild(self) -> "Layers":
        """The same features in one segment."""

    @abstractmethod
    def agrees(self, ids: Ids, stored: Sequence[bytes]) -> Mask:
        """Which of these pictures, all of which are here, were indexed with these valid features."""

    def _base_rows(self, ids: Ids) -> Ids:
        return np.searchsorted(self.base.ids, ids[among(self.base.ids, ids)])

    @cached_property
    def _current_mask(self) -> Mask:
        return np.ones(len(self.base.ids), bool) if self.current is None else self.current
