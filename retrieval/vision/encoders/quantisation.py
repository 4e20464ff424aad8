"""The arithmetic that fits a matrix and its input into eight bits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..picture import Floats


class Channels(NamedTuple):
    """What each channel of a matrix's input held on the calibration samples."""

    low: Floats
    high: Floats
    mean: Floats

    @classmethod
    def from_samples(cls, samples: Sequence[Floats]) -> "Channels":
        """From activations of shape (1, tokens, channels)."""
        tokens = np.concatenate(samples, axis=1)[0]
        return cls(tokens.min(axis=0), tokens.max(axis=0), tokens.mean(axis=0))


def balance(peaks: Floats, matrices: Sequence[Floats], strength: float) -> Floats:
    """What to divide each input channel by, and multiply its row of `matrices` by.

    All channels share one step, so a few large ones would leave the rest no precision. This moves part
    of their size into the weights, after SmoothQuant (Xiao et al., 2023).
    """
    columns = np.hstack(matrices)
    rows = np.sqrt(np.mean((columns / (columns.std(axis=0) + 1e-9)) ** 2, axis=1))
    return (_floored(peaks) / _floored(rows)) ** strength


def to_int8(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Integers, and a step for each column, whose product is near an (inputs, outputs) matrix.

    Without VNNI, x86 sums the products of two neighbouring rows in 16 bits, and saturates.
    Neither a weight nor such a pair exceeds 128 here, so with inputs up to 255 the sum always fits.
    """
    pairs = matrix[::2] + matrix[1::2]
    step = np.maximum(np.abs(np.vstack([matrix, pairs])).max(axis=0), 1e-12) / 127
    return np.rint(matrix / step).astype(np.int8), step


def _floored(sizes: Floats) -> Floats:
    """A channel that the samples left quiet may be loud for another picture: do not amplify it much."""
    return np.maximum(sizes, np.median(sizes) / 4)
