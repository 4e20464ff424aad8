"""The little of a picture that is needed to compare it with another."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from retrieval.vision.picture import Floats, Picture, Pixels

Size = tuple[int, int]  # width, height

_SIDE = 224
_COLOUR_SIDE = 48
# Contrast, in grey levels, below which detail is taken for the noise of compression.
_NOISE = 6.0


@dataclass(frozen=True, eq=False)
class Sketch:
    grey: Pixels
    colours: Pixels
    full_size: Size

    @cached_property
    def size(self) -> Size:
        return self.grey.shape[1], self.grey.shape[0]

    @cached_property
    def is_blank(self) -> bool:
        """Whether it is of one colour, or so smooth that there is nothing to align it by."""
        return all(np.abs(find_detail(shrink(self.grey, (side, side)))).max() < 0.3 for side in (32, 128))

    def mirror(self) -> "Sketch":
        return Sketch(self.grey[:, ::-1].copy(), self.colours[:, ::-1].copy(), self.full_size)


class Placement(NamedTuple):
    """Where one picture's frame lies in another's, as centre and size. Each frame spans -0.5 to 0.5."""

    x: float = 0
    y: float = 0
    width: float = 1
    height: float = 1


def make_sketch(picture: Picture) -> Sketch:
    height, width = picture.grey.shape
    grey = cv2.resize(picture.grey, (min(width, _SIDE), min(height, _SIDE)), interpolation=cv2.INTER_AREA)
    colours = cv2.resize(picture.rgb, (_COLOUR_SIDE, _COLOUR_SIDE), interpolation=cv2.INTER_AREA)
    return Sketch(np.asarray(grey, np.uint8), np.asarray(colours, np.uint8), (width, height))


def shrink(pixels: Pixels, size: Size) -> Floats:
    """In floats, since rounding would drown a faint texture, and smoothed, since a weave would alias."""
    values = blur(
        pixels.astype(np.float32), max(0.5, 0.35 * min(pixels.shape[1] / size[0], len(pixels) / size[1]))
    )
    return np.asarray(cv2.resize(values, size, interpolation=cv2.INTER_AREA), np.float32)


def blur(values: Floats, sigma: float) -> Floats:
    side = 2 * round(2.5 * sigma) + 1
    return np.asarray(cv2.GaussianBlur(values, (side, side), sigma), np.float32)


def find_detail(values: Floats) -> Floats:
    """Edges and texture divided by the local contrast, which brightening leaves much as they were."""
    detail = blur(values, 0.8) - blur(values, 2.5)
    return detail / np.sqrt(blur(detail * detail, 2.5) + np.float32(_NOISE**2))


def resample(values: Floats, placement: Placement, size: Size) -> Floats:
    """The placed frame's part of `values`, at `size`. Edges are repeated beyond the picture."""
    matrix = np.zeros((2, 3))
    for axis in (0, 1):
        length = values.shape[1 - axis]
        centre, extent = placement[axis], placement[axis + 2]
        step = matrix[axis, axis] = extent * length / size[axis]
        matrix[axis, 2] = (centre - extent / 2 + 0.5) * length + step / 2 - 0.5
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(values, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))
