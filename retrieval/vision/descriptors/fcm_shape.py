"""Shape from the regions that fuzzy c-means finds."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ..descriptor import Aspect, Descriptor, register
from ..distances import Euclidean
from ..picture import Floats, Picture, Pixels
from .outlines import harmonics, largest_outline, walk

CLUSTERS = 3
SIGNATURE_STEPS = 64
HARMONICS = 16
# Clusters are fitted to a sample of the pixels this many across, and then applied to them all.
SAMPLE_SIDE = 20
ROUNDS = 5


def segment(picture: Picture) -> Pixels:
    """The colour cluster of each pixel of `picture.quarter`, numbered from darkest to lightest."""
    from skfuzzy import cmeans

    lab = picture.quarter.lab
    stride = -(-max(lab.shape[:2]) // SAMPLE_SIDE)
    sample = lab[::stride, ::stride].reshape(-1, 3)
    # Starting from bands of lightness needs no random numbers, which threads would share.
    rank = sample[:, 0].argsort(kind="stable").argsort()
    start = np.eye(CLUSTERS)[:, rank * CLUSTERS // len(sample)]
    centres = cmeans(sample.T, CLUSTERS, m=2, error=0.05, maxiter=ROUNDS, init=start)[0]
    centres = centres[centres[:, 0].argsort()].astype(np.float32)
    # A pixel's membership is greatest in the cluster with the nearest centre.
    nearness = centres @ lab.reshape(-1, 3).T - (centres**2).sum(axis=1, keepdims=True) / 2
    numbers = np.arange(CLUSTERS, dtype=np.uint8)[:, None]
    return ((nearness == nearness.max(axis=0)) * numbers).max(axis=0).reshape(lab.shape[:2])


def regions(clusters: Pixels) -> dict[int, Floats]:
    """The outline of the largest region of each cluster that has one."""
    masks = [cv2.medianBlur((clusters == cluster).view(np.uint8), 3) for cluster in range(CLUSTERS)]
    return {cluster: largest_outline(np.asarray(mask)) for cluster, mask in enumerate(masks) if mask.any()}


def signature(outline: Floats) -> NDArray[np.float64]:
    """The distance from centroid to boundary, at even steps round the boundary."""
    return np.abs(walk(outline, SIGNATURE_STEPS))


def fcm_shape(picture: Picture) -> Floats:
    """The harmonics of each region's signature, darkest region first; zeros for one that is missing."""
    vector = np.zeros((CLUSTERS, HARMONICS), np.float32)
    for cluster, outline in regions(segment(picture)).items():
        vector[cluster] = harmonics(signature(outline), HARMONICS)
    return vector.ravel()


FCM_SHAPE = Descriptor(
    name="fcm-shape",
    version=1,
    aspect=Aspect.SHAPE,
    summary="The outlines of the main dark, middling and light regions",
    size=CLUSTERS * HARMONICS,
    extract=fcm_shape,
    distance=Euclidean(),
)
register(FCM_SHAPE)
