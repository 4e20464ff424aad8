"""How brightness slopes and curves at three scales, and where each pixel lies."""

from typing import NamedTuple

import cv2
import numpy as np

from ..picture import Floats, Picture, shared

# Deviations of the Gaussian blur, in pixels of `picture.half`.
SCALES = (0.7, 1.6, 3.6)


class Derivatives(NamedTuple):
    """Of brightness in [0, 100], each times the scale to its order, so that scales compare."""

    across: Floats
    down: Floats
    twist: Floats  # the mixed second derivative
    slope: Floats
    bend: Floats  # the sum of the two principal curvatures
    stretch: Floats  # their difference


@shared
def derivatives(picture: Picture) -> list[Derivatives]:
    """From fine to coarse, each of the size of `picture.half`."""
    brightness = picture.half.grey * np.float32(100 / 255)
    # One allocation: the system takes longer to supply many small planes than OpenCV takes to fill them.
    planes = np.empty((len(SCALES), len(Derivatives._fields), *brightness.shape), np.float32)
    return [
        _fill(Derivatives(*empty), brightness, scale) for empty, scale in zip(planes, SCALES, strict=True)
    ]


def _fill(out: Derivatives, brightness: Floats, scale: float) -> Derivatives:
    taps = 2 * round(2.5 * scale) + 1
    blurred = cv2.GaussianBlur(brightness, (taps, taps), scale)
    first, second = scale / 8, scale**2 / 4
    cv2.Sobel(blurred, cv2.CV_32F, 1, 0, out.across, scale=first)
    cv2.Sobel(blurred, cv2.CV_32F, 0, 1, out.down, scale=first)
    cv2.Sobel(blurred, cv2.CV_32F, 1, 1, out.twist, scale=second)
    xx, yy = (cv2.Sobel(blurred, cv2.CV_32F, x, 2 - x, scale=second) for x in (2, 0))
    out.slope[:] = length(out.across, out.down)
    np.add(xx, yy, out=out.bend)
    out.stretch[:] = length(np.subtract(xx, yy), 2 * out.twist)
    return out


def length(x: Floats, y: Floats) -> Floats:
    """As `np.hypot`, many times faster."""
    return np.sqrt(x * x + y * y)


def quartered(picture: Picture, plane: Floats) -> Floats:
    """A plane of any size, averaged down to that of `picture.quarter`."""
    height, width = picture.quarter.rgb.shape[:2]
    return np.asarray(cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA), np.float32)


def places(height: int, width: int) -> tuple[Floats, Floats]:
    """Each pixel's x and y, from -1 at the left and top to 1 at the right and bottom."""
    x, y = ((2 * np.arange(side, dtype=np.float32) + 1) / side - 1 for side in (width, height))
    grid = np.empty((2, height, width), np.float32)
    grid[0], grid[1] = x, y[:, None]
    return grid[0], grid[1]
