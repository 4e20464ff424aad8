"""The edge orientation autocorrelogram of Mahmoudi et al."""

import cv2
import numpy as np

from ..descriptor import Aspect, Descriptor, register
from ..distances import Euclidean
from ..picture import Floats, Picture
from .counting import count, pairs, shares

ORIENTATIONS = 36
GAPS = (1, 3, 5, 7)
# The least step in grey, of 255, that counts as an edge.
EDGE_STEP = 25


def eoac(picture: Picture) -> Floats:
    """For each gap and orientation, the share of the pairs of like edges that lie so far apart."""
    grey = picture.quarter.grey
    across = cv2.Sobel(grey, cv2.CV_32F, 1, 0, scale=1 / 4)
    down = cv2.Sobel(grey, cv2.CV_32F, 0, 1, scale=1 / 4)
    step, angle = cv2.cartToPolar(across, down)
    orientation = np.rint(angle * (ORIENTATIONS / np.pi)).astype(np.uint8) % ORIENTATIONS
    # Pixels off the edges go to a bin that is not counted.
    orientation[step < EDGE_STEP] = ORIENTATIONS
    counts = np.zeros((len(GAPS), ORIENTATIONS), np.float32)
    for row, gap in zip(counts, GAPS, strict=True):
        for first, second in pairs(orientation, gap):
            if first.size:
                row += count(first, ORIENTATIONS, (first == second).view(np.uint8))
    return shares(counts.ravel())


EOAC = Descriptor(
    name="eoac",
    version=1,
    aspect=Aspect.SHAPE,
    summary="Which way edges run, and how far they keep their direction",
    size=len(GAPS) * ORIENTATIONS,
    extract=eoac,
    distance=Euclidean(),
)
register(EOAC)
