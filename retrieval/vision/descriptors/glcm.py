"""Texture from grey-level co-occurrence matrices."""

import numpy as np
from numpy.typing import NDArray

from ..descriptor import Aspect, Descriptor, register
from ..distances import Euclidean
from ..picture import Floats, Picture, Pixels
from .counting import count, pairs

LEVELS = 16


def cooccurrence(grey: Pixels) -> NDArray[np.float64]:
    """Symmetric matrices of shape (4, 16, 16), one for each direction, each summing to 1.

    A picture too thin to have neighbours in some direction counts as flat in that direction.
    """
    levels = grey // (256 // LEVELS)
    counts = (
        np.stack(
            [
                count(first * LEVELS + second, LEVELS**2) if first.size else np.eye(1, LEVELS**2)[0]
                for first, second in pairs(levels, 1)
            ]
        )
        .reshape(-1, LEVELS, LEVELS)
        .astype(np.float64)
    )
    counts = counts + counts.transpose(0, 2, 1)
    return counts / counts.sum(axis=(1, 2), keepdims=True)


def glcm(picture: Picture) -> Floats:
    """Means of energy, entropy, contrast and correlation over the directions, then their deviations.

    Energy is the sum of squares, entropy is in nats, and a flat picture has a correlation of 1.
    """
    joint = cooccurrence(picture.grey)
    level = np.arange(LEVELS)
    energy = (joint**2).sum(axis=(1, 2))
    entropy = -(joint * np.log(np.maximum(joint, 1e-30))).sum(axis=(1, 2))
    contrast = (joint * (level[:, None] - level) ** 2).sum(axis=(1, 2))
    marginal = joint.sum(axis=1)
    variance = marginal @ level**2 - (marginal @ level) ** 2
    # In a symmetric matrix, contrast = 2 (variance - covariance).
    correlation = 1 - contrast / np.maximum(2 * variance, 1e-12)
    measures = np.stack([energy, entropy, contrast, correlation])
    return np.concatenate([measures.mean(axis=1), measures.std(axis=1)], dtype=np.float32)


GLCM = Descriptor(
    name="glcm",
    version=1,
    aspect=Aspect.TEXTURE,
    summary="How evenly and how sharply grey changes from one pixel to the next",
    size=8,
    extract=glcm,
    distance=Euclidean(),
    standardised=True,
)
register(GLCM)
