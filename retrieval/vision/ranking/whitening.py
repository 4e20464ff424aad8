"""Unit vectors that stress what differs within one collection."""

from dataclasses import dataclass

import numpy as np

from ..picture import Floats

# For `kind`, each principal axis is scaled by its variance to this power, and
# the larger half of the axes is kept, within these bounds.
KIND_POWER = -0.15
KIND_AXES = (64, 192)
# For `detail`, an axis counts as having at least about this share of the mean variance.
DETAIL_FLOOR = 0.2
# The share of the mean that is taken away. The rest keeps identical pictures from becoming noise.
CENTRING = 0.8


def unit(vectors: Floats) -> Floats:
    """Each row at length 1; rows of zeros stay as they are."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[..., None]


@dataclass(frozen=True, eq=False)
class Whitening:
    """Two views of a descriptor's vectors along the collection's principal axes."""

    centre: Floats
    kind_axes: Floats
    detail_axes: Floats

    @classmethod
    def fit(cls, sample: Floats) -> "Whitening":
        count, size = sample.shape
        mean = sample.mean(axis=0)
        centred = sample - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / count)
        # A small sample says little about any axis, so it leaves the axes more nearly alike.
        floor = max(float(variances.sum()), 1e-12) * (1 / size + 1 / count) / 2
        relative = np.maximum(variances, 0) / floor
        kind = (axes * (relative + 1) ** KIND_POWER)[:, -np.clip(size // 2, *KIND_AXES) :]
        return cls(CENTRING * mean, np.ascontiguousarray(kind), axes * (relative + DETAIL_FLOOR) ** -0.5)

    def kind(self, vectors: Floats) -> Floats:
        """Lightly whitened: pictures of one kind lie together."""
        return unit((vectors - self.centre) @ self.kind_axes)

    def detail(self, vectors: Floats) -> Floats:
        """Fully whitened: what a whole kind shares fades, and what is peculiar to a picture stands out."""
        return unit((vectors - self.centre) @ self.detail_axes)
