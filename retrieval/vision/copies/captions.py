"""Which rows of two overlaid pictures to leave out, because one of them has words there."""

import numpy as np
from numpy.typing import NDArray

from retrieval.vision.picture import Floats

from .overlay import Overlay

Rows = NDArray[np.bool_]

_INK = 25  # Grey levels by which writing differs from what it covers.
_TALLEST_LINE = 0.15
_SHORTEST_LINE = 3  # In heights of the line.


def find_uncaptioned(overlay: Overlay, anywhere: bool = False) -> Rows:
    """The rows that are left without a caption's band: at the top, at the bottom, at both, or nowhere.

    With `anywhere` the band may be in between, which hides too much unless writing is seen there.
    """
    error, energy = (values.sum(axis=1) for values in overlay.squares)
    y = (np.arange(len(error)) + 0.5) / len(error)
    bands = [y > 0, y > 0.32, y < 0.68, (y > 0.2) & (y < 0.8)]
    if anywhere:
        bands += [np.abs(y - centre) > min(0.06 + 4 / len(y), 0.2) for centre in np.linspace(0.3, 0.7, 9)]
    choices = np.array(bands)
    mismatch = (choices @ error + 0.01) / (choices @ energy + 0.01)
    mismatch[0] *= 0.7  # Rows are given up only for a clear gain.
    return choices[mismatch.argmin()].copy()


def leave_out_writing(overlay: Overlay, uncaptioned: Rows) -> Rows:
    """The rows without one line of writing, and without the caption's band if there are both."""
    for rows in (np.ones_like(uncaptioned), uncaptioned):
        if (writing := _find_writing(overlay, rows)) is not None:
            return rows & ~writing
    return uncaptioned


def _find_writing(overlay: Overlay, rows: Rows) -> Rows | None:
    """The rows about one long, thin line of strokes that only one of the pictures has, if there is one."""
    first, second = overlay.greys
    difference = first - second
    ink = (np.abs(difference - np.median(difference)) > _INK) & rows[:, None]
    ys, xs = ink.nonzero()
    if len(ys) < 20:
        return None
    (top, bottom), (left, right) = (np.percentile(values, (4, 96)).round().astype(int) for values in (ys, xs))
    height, width = bottom + 1 - top, right + 1 - left
    line = np.s_[top : bottom + 1, left : right + 1]
    weak, strong = sorted(_measure_strokes(grey[line]) for grey in overlay.greys)
    is_line = height <= _TALLEST_LINE * len(ink) and width >= _SHORTEST_LINE * height
    if not is_line or ink[line].any(axis=0).mean() < 0.6 or strong < 1.15 * weak + 1:
        return None
    return np.abs(np.arange(len(ink)) - (top + bottom) / 2) < height / 2 + 0.06 * len(ink)


def _measure_strokes(grey: Floats) -> float:
    """By how much neighbouring pixels differ along the rows."""
    return float(np.abs(np.diff(grey, axis=1)).mean()) if grey.shape[1] > 1 else 0


def find_near(rows: Rows, share: float) -> Rows:
    return np.convolve(rows, np.ones(2 * int(share * len(rows)) + 1), "same") > 0
