"""The cheap first test: which part of one picture, if any, does another roughly show?

The middle of a picture, which trimming and captions spare, is reduced to a grid of cells and
correlated with some thousands of windows on the other picture in one matrix product.
"""

from functools import cache

import numpy as np

from retrieval.vision.picture import Floats

from .sketch import Placement, Sketch, find_detail, shrink

_SIDE = 32
_CELLS = 10
_MIDDLE = 0.6
# Along one axis: the centre and extent of each frame that is tried. The smallest are only centred.
_SPANS = [
    (0.03 * shift, extent)
    for extent in 1.08 ** np.arange(-7, 5)
    for shift in range(-6, 7)
    if abs(0.03 * shift) <= (abs(1 - extent) / 2 if extent > 0.7 else 0) + 0.035
]


def make_signature(sketch: Sketch) -> Floats:
    """(2, cells): the middle of the picture and the whole of it, each of unit length or zero."""
    detail = _find_coarse_detail(sketch)
    windows = [_weigh_cells(0, extent) for extent in (_MIDDLE, 1)]
    return _normalise(np.stack([(weights @ detail @ weights.T).ravel() for weights in windows]))


def place(sketch: Sketch, signatures: Floats) -> list[tuple[float, bool, Placement]]:
    """For each of (n, 2, cells) signatures: its best correlation, whether mirrored, and where."""
    weights, spans = _weigh_windows(), len(_SPANS)
    grid = (weights @ _find_coarse_detail(sketch) @ weights.T).reshape(spans, _CELLS, spans, _CELLS)
    windows = _normalise(grid.transpose(0, 2, 1, 3).reshape(spans**2, -1))
    mirrored = signatures.reshape(-1, _CELLS)[:, ::-1].reshape(signatures.shape)
    both = np.stack([signatures, mirrored], axis=1)
    trimmed = (both[:, :, 0].reshape(-1, _CELLS**2) @ windows.T).reshape(len(both), -1)
    whole = both[:, :, 1] @ make_signature(sketch)[1]
    found = []
    for in_part, in_whole in zip(trimmed, whole, strict=True):
        best = int(in_part.argmax())
        if in_whole.max() >= in_part[best] - 0.01:
            found.append((float(in_whole.max()), bool(in_whole.argmax()), Placement()))
        else:
            mirror, row, column = np.unravel_index(best, (2, spans, spans))
            (x, width), (y, height) = _SPANS[column], _SPANS[row]
            found.append((float(in_part[best]), bool(mirror), Placement(x, y, width, height)))
    return found


def _find_coarse_detail(sketch: Sketch) -> Floats:
    return find_detail(shrink(sketch.grey, (_SIDE, _SIDE)))


@cache
def _weigh_windows() -> Floats:
    return np.concatenate([_weigh_cells(centre, extent * _MIDDLE) for centre, extent in _SPANS])


@cache
def _weigh_cells(centre: float, extent: float) -> Floats:
    """(cells, side): how much each pixel along one axis counts towards each cell of a window."""
    cells = centre + extent * ((np.arange(_CELLS) + 0.5) / _CELLS - 0.5)
    pixels = (np.arange(_SIDE) + 0.5) / _SIDE - 0.5
    weights = np.exp(-2 * ((pixels - cells[:, None]) * _CELLS / extent) ** 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _normalise(rows: Floats) -> Floats:
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + np.float32(1e-6))[:, None]
