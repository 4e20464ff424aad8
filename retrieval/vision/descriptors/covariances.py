"""Pictures described by how measurements at each pixel vary together (region covariance).

The matrix logarithm of a covariance lies in a space where straight-line distance makes sense.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from ..descriptor import Aspect, Descriptor, register
from ..distances import Euclidean
from ..picture import Floats, Picture
from .derivatives import derivatives, places, quartered

# Added to every variance, so that a measurement which never varies has a finite logarithm.
LEAST_VARIANCE = 0.01
# A picture's weight falls to 1/e at this squared distance from its centre.
CENTRE_REACH = 0.7
DIRECTIONS = 6


def gaussian(planes: list[NDArray[np.floating]], weights: Floats) -> Floats:
    """The upper triangle of the logarithm of the planes' weighted covariance, then their means."""
    samples = np.stack(planes).reshape(len(planes), -1)
    share = weights.ravel() / weights.sum()
    means = samples @ share
    samples -= means[:, None]
    samples *= np.sqrt(share)
    variances, axes = np.linalg.eigh(samples @ samples.T + LEAST_VARIANCE * np.eye(len(planes)))
    logarithm = (axes * np.log(variances)) @ axes.T
    return np.concatenate([logarithm[np.triu_indices(len(planes))], means], dtype=np.float32)


def _size(planes: int) -> int:
    return planes * (planes + 3) // 2


def _nearby(plane: Floats, side: int) -> Floats:
    return np.asarray(cv2.blur(plane, (side, side)), np.float32)


def surface(picture: Picture) -> Floats:
    """Colour, place and the strength of detail at three scales, with the centre counting most.

    The factors bring every measurement to a spread of about 1.
    """
    lightness, a, b = np.moveaxis(picture.quarter.lab, 2, 0)
    x, y = places(*lightness.shape)
    outward = x * x + y * y
    fine, _middling, coarse = derivatives(picture)
    grain = cv2.Laplacian(picture.grey, cv2.CV_32F, scale=100 / 255)
    details = [quartered(picture, np.abs(plane)) for plane in (grain, *fine[:3], *coarse[:3])]
    colour_edges = sum(
        np.abs(cv2.Sobel(plane, cv2.CV_32F, across, 1 - across, ksize=1))
        for plane in (a, b)
        for across in (0, 1)
    )
    planes = [
        lightness / 10,
        np.arcsinh(a / 8),
        np.arcsinh(b / 8),
        np.sqrt(colour_edges),
        2 * y,
        2 * outward,
        *(_nearby(np.sqrt(plane), 3) for plane in details),
        quartered(picture, coarse.bend) / 4,
    ]
    return gaussian(planes, np.exp(-outward / CENTRE_REACH))


def edge_layout(picture: Picture) -> Floats:
    """The strength of edges in six directions, with lightness and place."""
    fine = derivatives(picture)[0]
    # The cosine and sine of twice the gradient's angle, times the fourth root of its length.
    scale = 1 / (fine.slope * fine.slope / np.sqrt(np.sqrt(fine.slope + 1e-6)) + 1e-6)
    cosine = (fine.across**2 - fine.down**2) * scale
    sine = 2 * fine.across * fine.down * scale
    edges = []
    for angle in np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False):
        aligned = cv2.addWeighted(cosine, np.cos(angle), sine, np.sin(angle), 0).clip(min=0)
        edges.append(_nearby(quartered(picture, aligned * aligned), 3))
    lightness = picture.quarter.lab[..., 0]
    x, y = places(*lightness.shape)
    return gaussian([*edges, lightness / 10, 2 * y, 2 * (x * x + y * y), 2 * x * x], np.ones_like(x))


SURFACE = Descriptor(
    name="surface",
    version=1,
    aspect=Aspect.TEXTURE,
    summary="Which colours and places are rough and which are smooth",
    size=_size(14),
    extract=surface,
    distance=Euclidean(),
    standardised=True,
)
EDGE_LAYOUT = Descriptor(
    name="edge-layout",
    version=1,
    aspect=Aspect.SHAPE,
    summary="Which directions of edge occur together, and where",
    size=_size(DIRECTIONS + 4),
    extract=edge_layout,
    distance=Euclidean(),
    standardised=True,
)
register(SURFACE, EDGE_LAYOUT)
