"""Texture as the commonness of small shapes: Crosier and Griffin's basic image features."""

import numpy as np

from ..descriptor import Aspect, Descriptor, register
from ..distances import Euclidean
from ..picture import Floats, Picture, Pixels
from .counting import count, shares
from .derivatives import SCALES, Derivatives, derivatives

KINDS = ("light spot", "light line", "saddle", "dark line", "dark spot", "slope")
# Values of bend / stretch that part the first five kinds.
PARTINGS = np.tan(np.radians([-67.5, -22.5, 22.5, 67.5]), dtype=np.float32)
SLOPE_WEIGHT = 1.5
# Makes a flat area a slope, where rounding errors would otherwise choose its kind.
FLAT = 0.01


def kinds(found: Derivatives) -> Pixels:
    """Which of `KINDS` best describes the surroundings of each pixel."""
    curved = sum((found.bend > parting * found.stretch).view(np.uint8) for parting in PARTINGS)
    sloping = (SLOPE_WEIGHT * found.slope + FLAT) ** 2 > found.bend**2 + found.stretch**2
    return np.maximum(curved, sloping.view(np.uint8) * np.uint8(KINDS.index("slope")))


def micro_patterns(picture: Picture) -> Floats:
    """The root of the share of pixels with each combination of a fine, a middling and a coarse kind."""
    fine, middling, coarse = map(kinds, derivatives(picture))
    return np.sqrt(shares(count((fine * len(KINDS) + middling) * len(KINDS) + coarse, MICRO_PATTERNS.size)))


MICRO_PATTERNS = Descriptor(
    name="micro-patterns",
    version=1,
    aspect=Aspect.TEXTURE,
    summary="How common spots, lines, saddles and slopes are, at any angle and in any light",
    size=len(KINDS) ** len(SCALES),
    extract=micro_patterns,
    distance=Euclidean(),
)
register(MICRO_PATTERNS)
