"""Arrays of picture ids: finding some among many, and putting them in order."""

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
# The start of each picture's content hash. Keys break ties, so that the order of insertion never does.
Keys = NDArray[np.uint64]
Mask = NDArray[np.bool_]


def among(ascending: Ids, ids: Ids) -> Mask:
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
