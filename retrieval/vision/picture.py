"""A decoded picture, and the views of it that several descriptors share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
View = TypeVar("View")

WORKING_SIDE = 384
HALF_SIDE = WORKING_SIDE // 2


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright, opaque sRGB pixels of shape (height, width, 3), as `decoding.decode` gives them.

    For descriptors the long side is at most WORKING_SIDE; smaller pictures are not enlarged.
    """

    rgb: Pixels
    _views: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def grey(self) -> Pixels:
        """0.299 R + 0.587 G + 0.114 B."""
        return np.asarray(cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY), np.uint8)

    @cached_property
    def hsv(self) -> Floats:
        """Hue in degrees, saturation and value in [0, 1], of an even sample of the pixels.

        Pixels are picked, not averaged, so that no colour is counted which the picture lacks.
        """
        sample = shrink(self.rgb, HALF_SIDE, cv2.INTER_NEAREST_EXACT)
        # Whole numbers subtract exactly, which keeps the hue of a near-grey exact.
        hsv = np.asarray(cv2.cvtColor(sample.astype(np.float32), cv2.COLOR_RGB2HSV), np.float32)
        hsv[..., 2] /= 255
        return hsv

    @cached_property
    def half(self) -> "Picture":
        """The picture with its long side at most half the working side."""
        return Picture(shrink(self.rgb, HALF_SIDE))

    @cached_property
    def quarter(self) -> "Picture":
        """The picture with its long side at most a quarter of the working side."""
        return Picture(shrink(self.half.rgb, HALF_SIDE // 2))

    @cached_property
    def lab(self) -> Floats:
        """CIELAB: lightness in [0, 100], then a and b."""
        return to_lab(self.rgb)


def shared(compute: Callable[[Picture], View]) -> Callable[[Picture], View]:
    """Compute a view once for each picture, however many descriptors ask for it."""

    @wraps(compute)
    def view(picture: Picture) -> View:
        if compute not in picture._views:
            picture._views[compute] = compute(picture)
        return picture._views[compute]

    return view


def to_lab(rgb: Pixels) -> Floats:
    return np.asarray(cv2.cvtColor(rgb / np.float32(255), cv2.COLOR_RGB2Lab), np.float32)


def shrink(pixels: Pixels, side: int, interpolation: int = cv2.INTER_AREA) -> Pixels:
    """Pixels in the same proportions, with the long side at most `side`."""
    height, width = pixels.shape[:2]
    scale = side / max(height, width)
    if scale >= 1:
        return pixels
    return resize(pixels, max(1, round(width * scale)), max(1, round(height * scale)), interpolation)


def resize(pixels: Pixels, width: int, height: int, interpolation: int = cv2.INTER_AREA) -> Pixels:
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=interpolation), np.uint8)
