"""Finds a picture's keypoints with SIFT, and chooses those to keep."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ..picture import WORKING_SIDE, Floats, Picture, Pixels, resize, shrink
from .codes import encode, nearest_words
from .points import LAST_PLACE, POINT, STEPS_PER_OCTAVE, Keypoints

STORED_POINTS = 456
STORED_MINIATURE = 32
QUERY_SIDE = 640
QUERY_POINTS = 500
QUERY_MINIATURE = 96
# A query is also seen from afar, from the side and as a negative, with this many points for each view.
VIEW_POINTS = 160
DISTANT_SIDE = 112
FORESHORTENING = 0.6
# Smaller pictures are enlarged to this, which finds more points.
SMALLEST_SIDE = 256
CONTRAST = 0.01
# Less than SIFT's usual 1.6, which is faster and finds as much.
BLUR = 1.3
GRID = 12


def extract(picture: Picture) -> Keypoints:
    """The keypoints to store, from the working picture."""
    grey = _enlarge(shrink(picture.grey, WORKING_SIDE))
    return _pack(grey, [_find(grey, grey, STORED_POINTS, size_weight=0)], STORED_MINIATURE)


def extract_query(picture: Picture) -> Keypoints:
    """The keypoints that would be stored and those of further views. Decode the picture at QUERY_SIDE."""
    grey = _enlarge(shrink(picture.grey, QUERY_SIDE))
    height, width = shrink(grey, SMALLEST_SIDE).shape
    views = (
        shrink(grey, DISTANT_SIDE),
        resize(grey, max(1, round(width * FORESHORTENING)), height),
        resize(grey, width, max(1, round(height * FORESHORTENING))),
    )
    found = [_find(grey, shrink(grey, WORKING_SIDE), STORED_POINTS, size_weight=0)]
    if max(grey.shape) > WORKING_SIDE:
        found.insert(0, _find(grey, grey, QUERY_POINTS, size_weight=1))
    found += [_find(grey, view, VIEW_POINTS, size_weight=0) for view in views]
    rows, descriptors = (array[:VIEW_POINTS] for array in found[0])
    # In a negative every gradient points the other way, so a descriptor's grid is read backwards.
    found.append(
        (
            rows + np.array([0, 0, 0, np.pi], np.float32),
            descriptors.reshape(-1, 16, 8)[:, ::-1].reshape(-1, 128),
        )
    )
    return _pack(grey, found, QUERY_MINIATURE)


def detect(grey: Pixels, count: int) -> tuple[Floats, Floats]:
    """About `count` SIFT points as rows of x, y, diameter, degrees and contrast, and their descriptors."""
    sift = cv2.SIFT.create(count, contrastThreshold=CONTRAST, sigma=BLUR)
    found, descriptors = sift.detectAndCompute(grey, None)
    if not found:
        return np.empty((0, 5), np.float32), np.empty((0, 128), np.float32)
    rows = np.array([(*point.pt, point.size, point.angle, point.response) for point in found], np.float32)
    # OpenCV counts from the first pixel's centre, and its doubling of the picture adds a quarter pixel.
    rows[:, :2] += 0.25
    return rows, np.asarray(descriptors, np.float32)


def _enlarge(grey: Pixels) -> Pixels:
    scale = SMALLEST_SIDE / max(grey.shape)
    if scale <= 1:
        return grey
    return resize(grey, round(grey.shape[1] * scale), round(grey.shape[0] * scale), cv2.INTER_CUBIC)


def _find(grey: Pixels, view: Pixels, count: int, size_weight: float) -> tuple[Floats, Floats]:
    """The best points of a resized view, as rows of place, diameter and angle in `grey`, and descriptors."""
    rows, descriptors = detect(view, 2 * count)
    x, y, sizes, degrees, contrasts = rows.T
    x, y = x / view.shape[1], y / view.shape[0]
    down, across = np.divide(view.shape, grey.shape)
    angles = np.arctan2(np.sin(np.radians(degrees)) * down, np.cos(np.radians(degrees)) * across)
    chosen = _order_by_use(x, y, angles, contrasts * sizes**size_weight)[:count]
    return np.column_stack([x, y, sizes / np.sqrt(down * across), angles])[chosen], descriptors[chosen]


def _order_by_use(x: Floats, y: Floats, angles: Floats, strengths: Floats) -> NDArray[np.intp]:
    """Strong points first, but each cell of a grid in its turn, so that a faint object keeps some."""
    cells = (y * GRID).astype(int) * GRID + (x * GRID).astype(int)
    order = np.lexsort((angles, y, x, -strengths, cells))
    turns = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return order[np.argsort(-strengths[order] / (1 + turns) ** 1.5, kind="stable")]


def _pack(grey: Pixels, found: list[tuple[Floats, Floats]], miniature: int) -> Keypoints:
    rows, descriptors = map(np.concatenate, zip(*found, strict=True))
    points = np.empty(len(rows), POINT)
    points["place"] = np.rint(rows[:, :2].clip(0, 1) * LAST_PLACE)
    points["size"] = np.rint(np.log2(rows[:, 2]) * STEPS_PER_OCTAVE).clip(0, 255)
    points["angle"] = np.rint(rows[:, 3] * 128 / np.pi) % 256
    points["code"] = encode(descriptors)
    points["word"] = nearest_words(points["code"])[:, 0]
    return Keypoints(grey.shape[1], grey.shape[0], points, resize(grey, miniature, miniature))
