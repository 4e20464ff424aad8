"""Unit vectors that stress what differs within one collection."""

from dataclasses import dataclass

import numpy as np

from ..picture import Floats

# Each principal axis is scaled by its variance to this power. Full whitening (-0.5) tells
# near relatives apart, but breaks up broad categories.
POWER = -0.15
# Axes kept, at most: half of a descriptor's, within these bounds.
AXES = (64, 192)
# The share of the mean that is taken away. The rest keeps identical pictures from becoming noise.
CENTRING = 0.8


def unit(vectors: Floats) -> Floats:
    """Each row at length 1; rows of zeros stay as they are."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[..., None]


@dataclass(frozen=True, eq=False)
class Whitening:
    centre: Floats
    axes: Floats

    @classmethod
    def fit(cls, sample: Floats) -> "Whitening":
        count, size = sample.shape
        mean = sample.mean(axis=0)
        centred = sample - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / count)
        # A small sample says little about any axis, so it leaves the axes more nearly alike.
        floor = max(float(variances.sum()), 1e-12) * (1 / size + 1 / count) / 2
        scales = (np.maximum(variances, 0) / floor + 1) ** POWER
        return cls(CENTRING * mean, np.ascontiguousarray((axes * scales)[:, -np.clip(size // 2, *AXES) :]))

    def __call__(self, vectors: Floats) -> Floats:
        return unit((vectors - self.centre) @ self.axes)
