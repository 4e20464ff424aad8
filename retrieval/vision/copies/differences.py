"""Whether two pictures of one size differ by more than resizing and compression explain.

Those leave errors all over a picture, of a size that goes with how busy each place is. So every place is
held to the error that is usual among equally busy places of the same pair, and an edit stands out.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.vision.picture import Floats, Pixels, resize, shrink

_TILE, _OVERLAP, _CELL = 768, 16, 4
_REACH = np.ones((17, 17), np.uint8)  # Compression spreads an edge's errors through its block.
# Where the classes of busyness meet, in levels a pixel.
_BUSYNESS = np.array([0.25, 0.5, 1, 2, 3, 4.5, 7, 10, 15, 22, 32])
_USUAL = 0.85  # The quantile of a class's errors that counts as usual.
_FEWEST_CELLS = 60  # A smaller class could not outvote an edit, and is judged with the calmer ones.
# A place may be off by the floor and so many times the usual error, up to the most; all in levels of 255.
_FLOOR, _EXACT_FLOOR, _TIMES, _MOST = 3.0, 0.75, 3.0, 22.0
_SHIFT_PIXELS = 0.45


@dataclass(frozen=True)
class Difference:
    """Arrays have a value for each cell of 4 x 4 pixels."""

    errors: Floats
    allowed: Floats
    # (2, cells): the steepest slope near the cell, in each picture.
    busyness: Floats
    # By how many pixels the two are out of line, where it is most.
    shift: float
    # Half the variance, in pixels, of the blur that takes one to the other.
    blur: float

    @property
    def is_noise(self) -> bool:
        return self.shift <= _SHIFT_PIXELS and bool((self.errors <= self.allowed).all())


def measure_difference(first: Pixels, second: Pixels, lossless: bool = False) -> Difference:
    """Of two (height, width) planes. It goes tile by tile, so that large ones need little memory."""
    tiles = [_measure_tile(first[tile], second[tile]) for tile in _cut(*first.shape)]
    cells = np.concatenate([cells for cells, _ in tiles], axis=1)
    errors, busyness, fits = cells[0], cells[1:], np.abs([fit for _, fit in tiles])
    classes = np.searchsorted(_BUSYNESS, busyness.min(axis=0))
    counts, usual = np.bincount(classes), np.zeros(len(_BUSYNESS) + 1, np.float32)
    for number in counts.nonzero()[0]:
        low = next((n for n in range(number, 0, -1) if counts[n : number + 1].sum() >= _FEWEST_CELLS), 0)
        usual[number] = np.quantile(errors[(classes >= low) & (classes <= number)], _USUAL)
    # Where lossless files are equal nearly all over, there is no noise for a faint edit to hide in.
    floor = _EXACT_FLOOR if lossless and usual.max() < 0.02 else _FLOOR
    allowed = np.minimum(floor + _TIMES * usual, _MOST)[classes]
    return Difference(errors, allowed, busyness, (fits[:, 0:2] + fits[:, 2:4]).max(), fits[:, 4].max())


def agree_in_colour(first: Pixels, second: Pixels) -> bool:
    """Whether two RGB pictures agree in tone and colour: on the whole, and at a third of their size."""
    width, height = (max(1, length // 3) for length in first.shape[1::-1])
    thirds = (resize(each, width, height) for each in (first, second))
    one, other = (np.asarray(cv2.cvtColor(each, cv2.COLOR_RGB2YCrCb), np.uint8) for each in thirds)
    side = min(48, max(width, height) // 4 + 1)
    coarse = np.array([shrink(each, side).reshape(-1, 3) for each in (one, other)], np.float32)
    means, spreads = coarse.mean(axis=1), coarse.std(axis=1)
    if np.ptp(means, axis=0).max() > 1.2 or (np.ptp(spreads, axis=0) > 0.7 + 0.015 * spreads[0]).any():
        return False
    return all(measure_difference(one[..., plane], other[..., plane]).is_noise for plane in range(3))


def blur(values: Floats, sigma: float) -> Floats:
    side = 2 * round(2.5 * sigma) + 1
    return np.asarray(cv2.GaussianBlur(values, (side, side), sigma), np.float32)


def _cut(height: int, width: int) -> Iterator[tuple[slice, ...]]:
    """Overlapping tiles of nearly one size."""
    edges = (np.linspace(0, length, -(-length // _TILE) + 1).astype(int) for length in (height, width))
    return product(*([slice(max(0, a - _OVERLAP), b) for a, b in pairwise(each)] for each in edges))


def _measure_tile(first: Pixels, second: Pixels) -> tuple[Floats, NDArray[np.float64]]:
    """(3, cells): the errors, and each one's busyness. Then the shift, stretch and blur left out of them."""
    one, other = blur(first.astype(np.float32), 1), blur(second.astype(np.float32), 1)
    slopes = [[cv2.Sobel(each, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (1, 0)] for each in (one, other)]
    (dx, dy), (ys, xs) = slopes[0], (np.linspace(-1, 1, length, dtype=np.float32) for length in one.shape)
    curvature = cv2.Laplacian((one + other) / 2, -1)
    causes = np.stack([dx, dy, dx * xs, dy * ys[:, None], curvature]).reshape(5, -1)
    error = (other - one).ravel()
    fit = np.linalg.solve(causes @ causes.T + np.eye(5) * (100 + 0.1 * error.size), causes @ error)
    error = np.abs(error - fit.astype(np.float32) @ causes).reshape(one.shape)
    planes = [cv2.dilate(error, np.ones((_CELL, _CELL), np.uint8), anchor=(0, 0))]
    planes += [cv2.dilate(blur(np.hypot(*slope), 1.5), _REACH) for slope in slopes]
    return np.stack([plane[::_CELL, ::_CELL].ravel() for plane in planes]), fit
