"""Laying one picture exactly over another, by scale and shift alone.

A copy needs no more than that. Another shot of the same subject also differs by rotation,
perspective or movement, which is left over for the comparison to see.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from retrieval.vision.picture import Floats

from .sketch import Placement, Size, Sketch, blur, find_detail, resample, shrink

_STEPS = 6
_SETTLED_PIXELS = 0.05
_SMALLEST_SIDE = 6


@dataclass(frozen=True)
class Overlay:
    """The detail of what two pictures share, pixel for pixel, and where the second lies in the first."""

    first: Floats
    second: Floats
    greys: tuple[Floats, Floats]
    placement: Placement
    size: Size
    shared: tuple[slice, slice]

    @cached_property
    def squares(self) -> tuple[Floats, Floats]:
        """At each pixel, the detail that differs and all the detail."""
        return np.square(self.first - self.second), np.square(self.first) + np.square(self.second)


def align(first: Sketch, second: Sketch, placement: Placement, side: int) -> Overlay | None:
    """Refines a placement by Gauss-Newton steps at `side` pixels, or the fewer that either picture has.

    None where the pictures turn out to share too little.
    """
    width, height = (
        max(_SMALLEST_SIDE, min(side, second.size[axis], int(first.size[axis] * placement[axis + 2])))
        for axis in (0, 1)
    )
    size = width, height
    matching = round(width / placement.width), round(height / placement.height)
    source, target = shrink(first.grey, matching), shrink(second.grey, size)
    moving, fixed = find_detail(source), find_detail(target)
    xs, ys = ((np.arange(length, dtype=np.float32) + 0.5) / length - 0.5 for length in size)
    dx = cv2.Sobel(fixed, cv2.CV_32F, 1, 0, ksize=1, scale=width / 2)
    dy = cv2.Sobel(fixed, cv2.CV_32F, 0, 1, ksize=1, scale=height / 2)
    slopes = np.stack([dx, dy, dx * xs, dy * ys[:, None]])

    for _ in range(_STEPS):
        shared = _find_shared(placement, size)
        if shared is None:
            return None
        error = (fixed - resample(moving, placement, size))[shared]
        # A caption must not pull the rest out of place.
        weights = 1 / (0.05 + blur(error * error, 1.5).ravel())
        jacobian = slopes[:, *shared].reshape(4, -1)
        weighted = jacobian * weights
        step = np.linalg.solve(weighted @ jacobian.T + np.eye(4) * 100, weighted @ error.ravel()).clip(
            -0.1, 0.1
        )
        x, y, across, down = placement
        placement = Placement(
            x + across * step[0], y + down * step[1], across * (1 + step[2]), down * (1 + step[3])
        )
        if np.abs(step).max() * side < _SETTLED_PIXELS:
            break

    shared = _find_shared(placement, size)
    if shared is None:
        return None
    # Taken afresh, so that both have the same edges.
    greys = resample(source, placement, size)[shared], target[shared]
    return Overlay(find_detail(greys[0]), find_detail(greys[1]), greys, placement, size, shared)


def _find_shared(placement: Placement, size: Size) -> tuple[slice, slice] | None:
    """The rows and columns of the second picture that lie within the first."""
    spans = []
    for axis in (1, 0):
        centre, extent = placement[axis], placement[axis + 2]
        start, stop = (min(max((edge - centre) / extent + 0.5, 0), 1) for edge in (-0.5, 0.5))
        if (stop - start) * min(1, extent) < 0.55:
            return None
        spans.append(slice(round(start * size[axis]), round(stop * size[axis])))
    return spans[0], spans[1]
