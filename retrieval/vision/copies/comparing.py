"""The close look that decides whether two overlaid thumbnails are versions of one picture."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.vision.picture import Floats, Picture

from .captions import Rows, find_near, find_uncaptioned, leave_out_writing
from .differences import blur
from .overlay import Overlay, Transform, find_shared, is_same_frame, lay_over

_ROUGH_SIDE, _FINE_SIDE = 32, 128
# What they share must be so much of one picture, and so much of the other. A logo or a stamp is less.
_MOST_OF_ONE, _SOME_OF_OTHER = 0.45, 0.1

# The share of detail that may differ. The more a change looks like another shot, the less.
_ROUGH, _SAME_FRAME, _REFRAMED, _RELIT, _MOVED = 0.2, 0.05, 0.02, 0.005, 0.004
# Silhouettes and the like have little detail, and it survives every edit well.
_PLAIN_EDGES = 14
_PLAIN = 0.006
# The share that may differ at any one spot. Brightening burns out some detail.
_SPOT, _PLAIN_SPOT, _BRIGHTENED_SPOT = 0.6, 0.2, 0.9


class _Overlap(NamedTuple):
    """How much of a picture lies within another. It is whole if only flat padding lies outside."""

    is_whole: bool
    share: float


def is_version(first: Picture, second: Picture, transform: Transform) -> bool:
    """Whether the two agree in detail and colour wherever they overlap, but for a caption."""
    inverse = np.asarray(np.linalg.inv(transform), np.float64)
    here, there = _measure_overlap(first, transform), _measure_overlap(second, inverse)
    if max(here.share, there.share) < _MOST_OF_ONE or min(here.share, there.share) < _SOME_OF_OTHER:
        return False
    if there > here:  # They are compared in the frame of the one that lies within the other.
        first, second, transform, here = second, first, inverse, there
    rough = lay_over(first, second, transform, _ROUGH_SIDE)
    if _measure_mismatch(rough, find_uncaptioned(rough, anywhere=True)) > _ROUGH:
        return False
    overlay = lay_over(first, second, transform, _FINE_SIDE)
    # Blank, or smooth as a clear sky. At the rim even a slope looks like an edge.
    if min(np.abs(detail[5:-5, 5:-5]).max(initial=0) for detail in overlay.details) < 0.3:
        return is_same_frame(transform) and bool(cv2.absdiff(*rough.colours).max() <= 4)

    return _agree_closely(overlay, first, transform, here.is_whole)


def _agree_closely(overlay: Overlay, first: Picture, transform: Transform, is_whole: bool) -> bool:
    edges = [_count_edges(detail) for detail in overlay.details]
    simple = min(count.max() for count in edges) < _PLAIN_EDGES
    if simple and max(abs(transform[0, 1]), abs(transform[1, 0]), -transform[1, 1]) > 0.05:
        return False  # A turned arrow or letter is another sign.
    plain = simple or _is_two_tone(first)
    rows = find_uncaptioned(overlay, anywhere=plain)
    if simple:  # Here a part that differs is a caption only if it has the many edges of writing.
        rows |= ~find_near(np.abs(edges[0] - edges[1]) >= 6, 0.16)
    elif plain:  # A drawing's own strokes cannot be told from writing.
        rows[:] = True
    elif not _is_paper(first):  # On paper, a line more makes another document.
        rows = leave_out_writing(overlay, rows)
    brightening = _measure_brightening(overlay, rows)
    if brightening is None:
        return False
    # A camera that moved gives frames of which neither holds the other, or a slightly other exposure.
    reframed = _MOVED if not is_whole else _RELIT if 0.7 < brightening < 15 else _REFRAMED
    allowed = _PLAIN if plain else _SAME_FRAME if is_same_frame(transform) else reframed
    if _measure_mismatch(overlay, rows) > allowed:
        return False
    error, energy = overlay.squares
    spot = (blur(error * rows[:, None], 3) / (blur(energy, 3) + 0.15))[rows].max(initial=0)
    return bool(spot <= (_BRIGHTENED_SPOT if brightening > 3 else _PLAIN_SPOT if plain else _SPOT))


def _measure_overlap(picture: Picture, transform: Transform) -> _Overlap:
    grey = picture.quarter.grey
    shared = find_shared(transform, grey.shape)
    outside = grey[cv2.dilate(shared.astype(np.uint8), np.ones((3, 3), np.uint8)) == 0]
    is_flat = not outside.size or np.mean(np.abs(outside - np.median(outside)) > 5) < 0.03
    return _Overlap(bool(is_flat), float(shared.mean()))


def _measure_mismatch(overlay: Overlay, rows: Rows) -> float:
    """0 for the same detail or none, about 1 for unrelated detail."""
    error, energy = overlay.squares
    return float(error[rows].sum() / (energy[rows].sum() + 0.001 * error.size))


def _is_two_tone(picture: Picture) -> bool:
    """Whether it is nearly all black and white, with a fair share of each."""
    black, white = np.mean(picture.grey < 30), np.mean(picture.grey > 225)
    return bool(black + white > 0.8 and min(black, white) > 0.08)


def _is_paper(picture: Picture) -> bool:
    """Whether most of it is of one light tone, with little colour in the rest."""
    tone = np.median(picture.grey)
    light = tone > 200 and np.mean(np.abs(picture.grey - tone) < 12) > 0.6
    return bool(light and np.ptp(picture.quarter.rgb, axis=2).mean() < 8)


def _count_edges(detail: Floats) -> NDArray[np.int64]:
    """For each row, how often strong detail begins or ends along it."""
    return np.count_nonzero(np.diff(detail > 0.4, axis=1), axis=1)


def _measure_brightening(overlay: Overlay, rows: Rows) -> float | None:
    """By how many levels one is brighter; None unless one modest curve takes its colours to the other's."""
    chosen = (overlay.shared & ~find_near(~rows, 0.05)[:, None])[::4, ::4]
    if not chosen.any():
        return 0
    samples = [blur(colours, 3)[::4, ::4][chosen] for colours in overlay.colours]
    if any(np.ptp(sample, axis=1).max() < 2 for sample in samples):  # One was made grey.
        samples = [sample @ np.array([[0.299], [0.587], [0.114]], np.float32) for sample in samples]
    dark, bright = sorted(samples, key=np.mean)
    brightening = float(bright.mean() - dark.mean())
    curved = np.empty(dark.size, np.float32)
    curved[np.argsort(dark, axis=None)] = np.sort(bright, axis=None)
    error = curved.reshape(dark.shape) - bright
    explained = (
        np.abs(error).mean() <= 3 + 0.2 * brightening
        and np.ptp(error, axis=1).max() <= 35 + brightening
        and (bright - 2 * dark).max() <= 80
    )
    return brightening if explained else None
