"""Hu's moment invariants."""

import cv2
import numpy as np

from ..descriptor import Aspect, Descriptor, register
from ..distances import Euclidean
from ..picture import Floats, Picture, Pixels


def invariants(mass: Pixels | Floats) -> Floats:
    """Seven numbers that survive moving, turning and scaling. All are 0 where there is no mass."""
    return np.asarray(cv2.HuMoments(cv2.moments(mass)), np.float32).ravel()


def hu(picture: Picture) -> Floats:
    return invariants(picture.grey)


HU = Descriptor(
    name="hu",
    version=1,
    aspect=Aspect.SHAPE,
    summary="How brightness is spread about its centre, at any size or angle",
    size=7,
    extract=hu,
    distance=Euclidean(),
)
register(HU)
