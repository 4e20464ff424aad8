"""Finds a picture's keypoints with SIFT, and chooses those to keep."""

import cv2
import numpy as np

from ..picture import WORKING_SIDE, Floats, Picture, Pixels, resize, shrink
from .codes import encode, nearest_words
from .points import LAST_PLACE, POINT, STEPS_PER_OCTAVE, Keypoints

STORED_POINTS = 496
QUERY_POINTS = 1000
QUERY_SIDE = 640
SMALLEST_SIDE = 256
CONTRAST = 0.01
GRID = 8


def extract(picture: Picture) -> Keypoints:
    """The keypoints to store, from the working picture."""
    return _extract(shrink(picture.grey, WORKING_SIDE), STORED_POINTS)


def extract_query(picture: Picture) -> Keypoints:
    """More keypoints than are stored, from a picture decoded at up to QUERY_SIDE."""
    return _extract(shrink(picture.grey, QUERY_SIDE), QUERY_POINTS)


def detect(grey: Pixels, count: int) -> tuple[Floats, Floats]:
    """About `count` SIFT points as rows of x, y, diameter, degrees and contrast, and their descriptors."""
    found, descriptors = cv2.SIFT.create(count, contrastThreshold=CONTRAST).detectAndCompute(grey, None)
    if not found:
        return np.empty((0, 5), np.float32), np.empty((0, 128), np.float32)
    rows = np.array([(*point.pt, point.size, point.angle, point.response) for point in found], np.float32)
    # OpenCV counts from the first pixel's centre, and its doubling of the picture adds a quarter pixel.
    rows[:, :2] += 0.25
    return rows, np.asarray(descriptors, np.float32)


def _extract(grey: Pixels, count: int) -> Keypoints:
    if (scale := SMALLEST_SIDE / max(grey.shape)) > 1:
        grey = resize(grey, round(grey.shape[1] * scale), round(grey.shape[0] * scale), cv2.INTER_CUBIC)
    height, width = grey.shape
    rows, descriptors = detect(grey, 3 * count)
    rows[:, :2] /= width, height
    chosen = _order_by_use(rows)[:count]
    rows = rows[chosen]
    points = np.empty(len(rows), POINT)
    points["place"] = np.rint(rows[:, :2].clip(0, 1) * LAST_PLACE)
    points["size"] = np.rint(np.log2(rows[:, 2]) * STEPS_PER_OCTAVE).clip(0, 255)
    points["angle"] = np.rint(rows[:, 3] * 256 / 360) % 256
    points["code"] = encode(descriptors[chosen])
    points["word"] = nearest_words(points["code"])[:, 0]
    return Keypoints(width, height, points)


def _order_by_use(rows: Floats) -> np.ndarray:
    """Strong and large points first, but every part of the picture in its turn."""
    x, y, size, angle, contrast = rows.T
    strength = contrast * np.sqrt(size)
    cells = (y * GRID).astype(int) * GRID + (x * GRID).astype(int)
    order = np.lexsort((angle, y, x, -strength, cells))
    turn = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return order[np.argsort(-strength[order] / (1 + turn), kind="stable")]
