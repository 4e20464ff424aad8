"""The two papers' divisions of HSV space into bins."""

import math
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from ..picture import Floats, Picture, Pixels

# A colour that lies exactly on an edge belongs to the upper bin, whichever way float32 rounded it.
# No other 8-bit colour comes this near to an edge.
ROUNDING = 1e-4


@dataclass(frozen=True)
class HsvBins:
    """Edges of the bins along each axis. Hues past the last edge wrap round to the first bin."""

    hue: tuple[float, ...]
    saturation: tuple[float, ...]
    value: tuple[float, ...]

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.hue), len(self.saturation) + 1, len(self.value) + 1

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def colours(self) -> Pixels:
        """The sRGB colour at the middle of each bin, of shape (size, 3)."""
        edges = ((self.hue[-1] - 360, *self.hue), (0, *self.saturation, 1), (0, *self.value, 1))
        hue, saturation, value = (np.convolve(axis, (0.5, 0.5), "valid") for axis in edges)
        middles = np.array([list(product(hue % 360, saturation, value))], np.float32)
        return np.rint(cv2.cvtColor(middles, cv2.COLOR_HSV2RGB)[0] * 255).astype(np.uint8)

    def assign(self, picture: Picture) -> Pixels:
        """The bin of each pixel of `picture.hsv`: hue varies slowest, value fastest."""
        hues, saturations, values = self.shape
        hue, saturation, value = (
            _edges_passed(np.asarray(plane, np.float32), edges)
            for plane, edges in zip(
                cv2.split(picture.hsv), (self.hue, self.saturation, self.value), strict=True
            )
        )
        hue *= hue < hues
        return (hue * saturations + saturation) * values + value


def _edges_passed(plane: Floats, edges: tuple[float, ...]) -> Pixels:
    passed = plane >= np.array(edges, np.float32).reshape(-1, 1, 1) - ROUNDING
    return np.asarray(passed.view(np.uint8).sum(axis=0, dtype=np.uint8))


UNIFORM = HsvBins(tuple(22.5 * step for step in range(1, 17)), (0.25, 0.5, 0.75), (0.25, 0.5, 0.75))
# The printed hue ranges have gaps and an overlap; here each ends where the next begins.
PERCEPTUAL = HsvBins((0, 26, 41, 121, 191, 271, 295, 316), (0.2, 0.7), (0.2, 0.7))
