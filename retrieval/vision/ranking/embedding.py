"""All of a method's descriptors as one unit vector a picture."""

from collections.abc import Callable, Mapping

import numpy as np

from ..method import Method
from ..picture import Floats
from .fusion import needs
from .space import BLOCK_ROWS, Ids, Space


def embed(method: Method, spaces: Mapping[str, Space], stored: Callable[[str], Floats]) -> Floats:
    """Join the vectors that `stored` gives for each descriptor, so that cosines add up by weight."""
    total = sum(method.weights.values())
    return np.hstack(
        [
            spaces[name].whitening(spaces[name].comparable(stored(name)))
            * (method.weights[name] / total) ** 0.5
            for name in needs(method)
        ]
    )


def unit_vectors(method: Method, spaces: Mapping[str, Space], ids: Ids) -> Floats:
    """One row for each of `ids`, which every space of the method must hold: the input of `classify`."""
    if not len(ids):
        return np.empty((0, 1), np.float32)

    def rows(block: Ids) -> Floats:
        return embed(method, spaces, lambda name: spaces[name].vectors(block))

    return np.vstack([rows(ids[start : start + BLOCK_ROWS]) for start in range(0, len(ids), BLOCK_ROWS)])
