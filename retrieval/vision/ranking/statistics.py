"""What is typical of one descriptor's vectors in one collection."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..descriptor import Descriptor
from ..picture import Floats
from .ids import Ids, Keys
from .whitening import Whitening

SAMPLE_SIZE = 2048


@dataclass(frozen=True, eq=False)
class Statistics:
    """Means, deviations and principal axes, from a sample: the pictures with the smallest keys, in order."""

    descriptor: Descriptor
    ids: Ids
    keys: Keys
    vectors: Floats

    def is_valid_after(self, removed: Ids, added: Keys) -> bool:
        """Whether a change leaves the sample as it is, as it nearly always does in a large collection."""
        full = len(self.ids) == SAMPLE_SIZE
        return full and not np.isin(removed, self.ids).any() and bool((added > self.keys[-1]).all())

    def standardise(self, vectors: Floats) -> Floats:
        """Stored vectors as the descriptor's distance takes them: unchanged, unless it is `standardised`."""
        if not self.descriptor.standardised:
            return vectors
        mean, reach = self._gaussian
        scaled = vectors - mean
        scaled /= reach
        return scaled.clip(-1, 1, out=scaled)

    @cached_property
    def whitening(self) -> Whitening:
        return Whitening.fit(self.standardise(self.vectors))

    @cached_property
    def _gaussian(self) -> tuple[Floats, Floats]:
        mean = self.vectors.mean(axis=0, dtype=np.float64)
        deviation = self.vectors.std(axis=0, dtype=np.float64)
        return mean.astype(np.float32), np.where(deviation > 0, 3 * deviation, 1).astype(np.float32)
