"""Histograms of perceived colour, in which each pixel is shared among the nearest bins."""

from collections.abc import Sequence

import numpy as np

from ...errors import UserError
from ..descriptor import Aspect, Descriptor, register
from ..distances import Euclidean
from ..picture import Floats, Picture, shared, to_lab
from .counting import shares
from .derivatives import derivatives, places, quartered

Colour = tuple[int, int, int]

SWATCHES: dict[str, Colour] = {
    "red": (205, 30, 35),
    "maroon": (115, 25, 35),
    "coral": (240, 115, 95),
    "orange": (240, 120, 25),
    "gold": (210, 165, 45),
    "yellow": (248, 212, 35),
    "lime": (150, 195, 60),
    "green": (65, 140, 60),
    "forest": (30, 75, 40),
    "olive": (110, 115, 50),
    "teal": (25, 120, 125),
    "turquoise": (70, 195, 200),
    "sky": (140, 185, 230),
    "blue": (45, 100, 195),
    "navy": (25, 40, 90),
    "purple": (135, 55, 150),
    "magenta": (205, 50, 140),
    "pink": (240, 160, 190),
    "brown": (110, 70, 40),
    "tan": (190, 150, 105),
    "cream": (240, 228, 200),
    "white": (250, 250, 250),
    "grey": (128, 128, 128),
    "black": (12, 12, 12),
}

LIGHTNESSES = np.linspace(5, 95, 5, dtype=np.float32)
LIGHTNESS_BLUR = 11
# Chroma is compressed beyond this, since vivid colours must differ by more to look different.
CHROMA_KNEE = 15
# Neutral, and rings of ever more vivid hues: (how many, compressed chroma).
RINGS = ((1, 0.0), (6, 0.55), (8, 1.1), (16, 1.7))
TINTS = np.concatenate(
    [chroma * np.exp(2j * np.pi * np.arange(hues) / hues) for hues, chroma in RINGS]
).astype(np.complex64)
TINT_BLUR = 0.2
SIZE = len(LIGHTNESSES) * len(TINTS)
# The subject's weight falls to 1/e at this squared distance from the centre.
SUBJECT_REACH = 0.3
SAMPLE = np.s_[::2, ::2]


def _memberships(lab: Floats) -> tuple[Floats, Floats]:
    """How each of n colours is shared among the lightnesses and among the tints: (bins, n) twice."""

    def soften(squares: Floats, blur: float) -> Floats:
        # The cap keeps float32 clear of subnormal numbers, which are very slow.
        nearness = np.exp(-np.minimum(squares / (2 * blur**2), 30))
        return nearness / nearness.sum(axis=0)

    lightness, a, b = lab.reshape(-1, 3).T
    chroma = np.hypot(a, b) + 1e-6
    squeeze = np.log1p(chroma / CHROMA_KNEE) / chroma
    off_lightness = np.square(lightness - LIGHTNESSES[:, None], dtype=np.float32)
    off_tint = np.square(a * squeeze - TINTS.real[:, None]) + np.square(b * squeeze - TINTS.imag[:, None])
    return soften(off_lightness, LIGHTNESS_BLUR), soften(off_tint, TINT_BLUR)


@shared
def _sampled(picture: Picture) -> tuple[Floats, Floats]:
    return _memberships(picture.quarter.lab[SAMPLE])


def _histogram(memberships: tuple[Floats, Floats], weights: Floats | float = 1) -> Floats:
    lightnesses, tints = memberships
    return np.sqrt(shares(((lightnesses * weights) @ tints.T).ravel()))


def palette(picture: Picture) -> Floats:
    """The root of each bin's share of the picture."""
    return _histogram(_sampled(picture))


def from_colours(colours: Sequence[tuple[Colour, float]]) -> Floats:
    """The palette of a picture made of these sRGB colours, in proportion to their weights."""
    weights = np.array([weight for _, weight in colours], np.float64)
    if not (np.isfinite(weights).all() and weights.any() and weights.min() >= 0):
        raise UserError("Pick at least one colour, and give each a proportion that is not negative.")
    rgb = np.array([[colour for colour, _ in colours]], np.uint8)
    return _histogram(_memberships(to_lab(rgb)), (weights / weights.max()).astype(np.float32))


def subject_colour(picture: Picture) -> Floats:
    """The palette with central and detailed parts counting most, so that a plain backdrop fades."""
    detail = quartered(picture, derivatives(picture)[0].slope)[SAMPLE]
    x, y = places(*detail.shape)
    weights = np.minimum(detail + 0.3, 4) * np.exp(-(x * x + y * y) / SUBJECT_REACH)
    return _histogram(_sampled(picture), weights.ravel())


PALETTE = Descriptor(
    name="palette",
    version=1,
    aspect=Aspect.COLOUR,
    summary="The picture's colours and their proportions, as the eye sees them",
    size=SIZE,
    extract=palette,
    distance=Euclidean(),
)
SUBJECT_COLOUR = Descriptor(
    name="subject-color",
    version=1,
    aspect=Aspect.COLOUR,
    summary="The colours of the detailed, central part, where the subject usually is",
    size=SIZE,
    extract=subject_colour,
    distance=Euclidean(),
)
register(PALETTE, SUBJECT_COLOUR)
