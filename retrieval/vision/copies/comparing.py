"""The close look that decides whether two pictures are copies."""

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.vision.picture import WORKING_SIDE, Floats

from .aligning import Overlay, align
from .captions import Rows, find_near, find_uncaptioned, find_writing
from .sketch import Placement, Sketch, blur, resample, shrink

# The side at which to align, and the share of detail that may differ there for the next to be tried.
_ROUGH_LEVELS = ((32, 0.25), (64, 0.1))
_FINE_SIDE = 128

# The share of detail that may differ in the end. The more a change of frame looks like a camera
# that moved, the less: a shift, or a narrower view with more pixels to the subject.
_SAME_FRAME, _TRIMMED, _ENLARGED, _MOVED = 0.05, 0.02, 0.01, 0.004
# Below this spread of grey a picture is an even texture, which looks no different from a step closer.
_EVEN_TEXTURE = 20
# Silhouettes and the like have little detail, and it survives every edit well.
_PLAIN_EDGES = 14
_PLAIN = 0.006
# The share that may differ at any one spot. Brightening burns out some detail.
_SPOT, _PLAIN_SPOT, _BRIGHTENED_SPOT = 0.6, 0.2, 0.9


def is_same_blank(first: Sketch, second: Sketch) -> bool:
    return second.is_blank and bool(cv2.absdiff(first.colours, second.colours).max() <= 3)


def is_copy(first: Sketch, second: Sketch, placement: Placement) -> bool:
    """Whether the two agree in detail and colour, but for a caption, when laid over each other."""
    worst = 0.0
    for side, allowed in _ROUGH_LEVELS:
        overlay = align(first, second, placement, side)
        if overlay is None:
            return False
        mismatch = _measure_mismatch(overlay, find_uncaptioned(overlay, anywhere=True))
        worst = max(worst, mismatch)
        # Within one frame both are sampled alike, so a rough look is nearly as exact as a close one.
        unmoved = np.allclose(overlay.placement, Placement(), atol=0.01)
        if mismatch > allowed or (unmoved and worst > 1.5 * _SAME_FRAME):
            return False
        placement = overlay.placement
    overlay = align(first, second, placement, _FINE_SIDE)
    if overlay is None:
        return False

    edges = _count_edges(overlay.first), _count_edges(overlay.second)
    simple = min(count.max() for count in edges) < _PLAIN_EDGES
    plain = simple or _is_two_tone(first)
    rows = find_uncaptioned(overlay, anywhere=plain)
    if simple:  # Here a part that differs is a caption only if it has the many edges of writing.
        rows |= ~find_near(np.abs(edges[0] - edges[1]) >= 6, 0.16)
    elif plain:  # A drawing's own strokes cannot be told from writing.
        rows[:] = True
    # On paper, a line more makes another document.
    elif (writing := find_writing(overlay)) is not None and not _is_paper(first):
        rows = ~writing
    if _measure_mismatch(overlay, rows) > _allow_mismatch(first, second, overlay.placement, plain):
        return False
    brightening = _measure_brightening(first, second, overlay, rows)
    if brightening is None:
        return False
    error, energy = overlay.squares
    spot = (blur(error * rows[:, None], 3) / (blur(energy, 3) + 0.15))[rows].max()
    return bool(spot <= (_BRIGHTENED_SPOT if brightening > 3 else _PLAIN_SPOT if plain else _SPOT))


def _measure_mismatch(overlay: Overlay, rows: Rows) -> float:
    """0 for the same detail, about 1 for unrelated detail or none."""
    error, energy = overlay.squares
    return float((error[rows].sum() + 0.01) / (energy[rows].sum() + 0.01))


def _is_two_tone(sketch: Sketch) -> bool:
    """Whether it is nearly all black and white, with a fair share of each."""
    black, white = np.mean(sketch.grey < 30), np.mean(sketch.grey > 225)
    return bool(black + white > 0.8 and min(black, white) > 0.08)


def _is_paper(sketch: Sketch) -> bool:
    """Whether most of it is of one light tone, with little colour in the rest."""
    tone = np.median(sketch.grey)
    light = tone > 200 and np.mean(np.abs(sketch.grey - tone) < 12) > 0.6
    return bool(light and np.ptp(sketch.colours, axis=2).mean() < 8)


def _count_edges(detail: Floats) -> NDArray[np.int64]:
    """For each row, how often strong detail begins or ends along it."""
    return np.count_nonzero(np.diff(detail > 0.4, axis=1), axis=1)


def _allow_mismatch(first: Sketch, second: Sketch, placement: Placement, plain: bool) -> float:
    """By how the frames differ; below zero where no edit explains it."""
    x, y, width, height = placement
    slack = 0.003 + 0.6 / min(*first.full_size, *second.full_size)
    # Pixels of the second picture to one of the first, across and down.
    across = second.full_size[0] / (first.full_size[0] * width)
    down = second.full_size[1] / (first.full_size[1] * height)
    same_frame = max(abs(x), abs(y), abs(width - 1), abs(height - 1)) < 2 * slack
    inside = max(abs(x) + width / 2, abs(y) + height / 2) < 0.5 + slack
    around = min(width / 2 - abs(x), height / 2 - abs(y)) > 0.5 - slack
    stretched = abs(across / down - 1) > 2 * slack
    if plain:
        return -1 if stretched else _PLAIN
    if same_frame:
        return _SAME_FRAME
    if not inside and not around:
        return -1 if stretched else _MOVED
    wider, enlargement = (first, across) if inside else (second, 1 / across)
    # The thumbnail of a large picture does not tell how many pixels it had.
    if not stretched and (enlargement < 1.02 or max(wider.full_size) >= WORKING_SIDE):
        return _TRIMMED
    if shrink(wider.grey, (6, 6)).std() > _EVEN_TEXTURE:
        return _ENLARGED
    return -1 if stretched else _MOVED


def _measure_brightening(first: Sketch, second: Sketch, overlay: Overlay, rows: Rows) -> float | None:
    """By how many levels one is brighter; None unless one modest curve takes its colours to the other's."""
    laid = [
        resample(blur(sketch.colours.astype(np.float32), sigma), placement, overlay.size)[overlay.shared]
        for sketch, placement, sigma in (
            (first, overlay.placement, 1.2 * (overlay.placement.width * overlay.placement.height) ** 0.5),
            (second, Placement(), 1.2),
        )
    ]
    border = round(0.07 * min(overlay.size))  # The blur has seen different things beyond it.
    inner = ~find_near(~rows, 0.05)
    sample = slice(border, -border - 1, 4)
    dark, bright = sorted((colours[inner][sample, sample] for colours in laid), key=np.mean)
    if not dark.size:
        return 0
    brightening = float(bright.mean() - dark.mean())
    curved = np.empty(dark.size, np.float32)
    curved[np.argsort(dark, axis=None)] = np.sort(bright, axis=None)
    error = curved.reshape(dark.shape) - bright
    explained = (
        np.abs(error).mean() <= 3 + 0.2 * brightening
        and np.ptp(error, axis=2).max() <= 35 + brightening
        and (bright - 2 * dark).max() <= 80
    )
    return brightening if explained else None
