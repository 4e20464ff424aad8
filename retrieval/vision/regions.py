"""A box dragged on a picture."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from .picture import WORKING_SIDE, Picture

LARGEST_DECODE = 4096


class Box(NamedTuple):
    """Fractions of the upright picture's width and height."""

    left: float
    top: float
    right: float
    bottom: float


def cut(decode: Callable[[int], Picture], box: Box) -> Picture:
    """The box at working size, from a decode that is large enough to keep its detail."""
    side = math.ceil(WORKING_SIDE / min(box.right - box.left, box.bottom - box.top))
    rgb = decode(min(side, LARGEST_DECODE)).rgb
    height, width = rgb.shape[:2]
    part = rgb[
        int(box.top * height) : math.ceil(box.bottom * height),
        int(box.left * width) : math.ceil(box.right * width),
    ]
    scale = min(WORKING_SIDE / max(part.shape[:2]), 1)
    size = [max(round(length * scale), 1) for length in part.shape[1::-1]]
    return Picture(np.asarray(cv2.resize(part, size, interpolation=cv2.INTER_AREA), np.uint8))
