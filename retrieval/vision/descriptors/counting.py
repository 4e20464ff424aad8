"""Histograms of a picture whose pixels have each been given a bin."""

from itertools import pairwise
from typing import TypeVar

import cv2
import numpy as np

from ..picture import Floats, Pixels

Plane = TypeVar("Plane", Pixels, Floats)


def count(bins: Pixels, size: int, mask: Pixels | None = None) -> Floats:
    """How many pixels fall in each of the first `size` bins, of those where `mask` is not 0."""
    return np.asarray(cv2.calcHist([bins], [0], mask, [size], [0, size]), np.float32).ravel()


def shares(counts: Floats) -> Floats:
    """Counts as parts of their total along the last axis. No counts at all give zeros."""
    return counts / np.maximum(counts.sum(axis=-1, keepdims=True), np.float32(1e-12))


def blocks(pixels: Plane, across: int) -> list[Plane]:
    """A grid of `across` x `across` blocks, row by row. In a tiny picture neighbours share pixels."""

    def spans(length: int) -> list[slice]:
        edges = [length * step // across for step in range(across + 1)]
        return [slice(start, max(stop, start + 1)) for start, stop in pairwise(edges)]

    return [pixels[rows, columns] for rows in spans(pixels.shape[0]) for columns in spans(pixels.shape[1])]


def pairs(pixels: Pixels, gap: int) -> list[tuple[Pixels, Pixels]]:
    """Views that line each pixel up with the one `gap` steps away at 0, 45, 90 and 135 degrees."""
    near, far = slice(None, -gap), slice(gap, None)
    return [
        (pixels[:, near], pixels[:, far]),
        (pixels[far, near], pixels[near, far]),
        (pixels[far], pixels[near]),
        (pixels[far, far], pixels[near, near]),
    ]
