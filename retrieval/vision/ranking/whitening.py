"""Unit vectors that stress what differs within one collection."""

from dataclasses import dataclass

import numpy as np

from ..picture import Floats


def unit(vectors: Floats) -> Floats:
    """Each row at length 1; rows of zeros stay as they are."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[..., None]


@dataclass(frozen=True, eq=False)
class Whitening:
    centre: Floats

    @classmethod
    def fit(cls, sample: Floats, *, learned: bool) -> "Whitening":
        return cls(sample.sum(axis=0) / (len(sample) + 10))

    def __call__(self, vectors: Floats) -> Floats:
        return unit(vectors - self.centre)
