"""Texture, colour and shape from Haar wavelet transforms."""

import cv2
import numpy as np
import pywt

from ..descriptor import Aspect, Descriptor
from ..distances import Euclidean
from ..picture import Floats, Picture
from .hu import invariants

BLOCKS_ACROSS = 4
LEVELS = 3
# Of each of Hu's invariants, as a polynomial in the normalised moments.
DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])


def haar_step(pixels: Floats) -> tuple[Floats, Floats]:
    """One level of the transform: the approximation, and the horizontal, vertical and diagonal details."""
    approximation, details = pywt.dwt2(pixels, "haar", axes=(0, 1))
    return approximation, np.stack(details)


def haar_bands(picture: Picture) -> tuple[Floats, Floats]:
    return haar_step(picture.grey / np.float32(255))


def haar(picture: Picture) -> Floats:
    """The energy, as a root mean square, of each detail band in each of 4 x 4 blocks."""
    grid = (BLOCKS_ACROSS, BLOCKS_ACROSS)
    energies = [cv2.resize(band, grid, interpolation=cv2.INTER_AREA) for band in haar_bands(picture)[1] ** 2]
    return np.sqrt(energies, dtype=np.float32).ravel()


def wavelet_colour(picture: Picture) -> Floats:
    """Per CIELAB channel, mean and deviation of each detail band's magnitude, then of the approximation."""
    approximation = picture.half.lab
    bands: list[Floats] = []
    for _ in range(LEVELS):
        approximation, details = haar_step(approximation)
        bands.extend(np.abs(details))
    return np.array([cv2.meanStdDev(band) for band in (*bands, approximation)], np.float32).ravel()


def wavelet_shape(picture: Picture) -> Floats:
    """Hu's invariants of each level's edge map, each brought to the first degree by a signed root."""
    approximation = picture.half.grey.astype(np.float32)
    moments = []
    for _ in range(LEVELS):
        approximation, (horizontal, vertical, _diagonal) = haar_step(approximation)
        modulus = np.sqrt(horizontal**2 + vertical**2)
        moments.append(invariants((modulus > modulus.mean()).astype(np.uint8)))
    return (np.sign(moments) * np.abs(moments) ** (1 / DEGREES)).astype(np.float32).ravel()


HAAR = Descriptor(
    name="haar",
    version=1,
    aspect=Aspect.TEXTURE,
    summary="How much fine detail runs in each direction in each sixteenth of the picture",
    size=3 * BLOCKS_ACROSS**2,
    extract=haar,
    distance=Euclidean(),
)
WAVELET_COLOUR = Descriptor(
    name="wavelet-color",
    version=1,
    aspect=Aspect.COLOUR,
    summary="How lightness and colour vary at three scales",
    size=(3 * LEVELS + 1) * 2 * 3,
    extract=wavelet_colour,
    distance=Euclidean(),
    standardised=True,
)
WAVELET_SHAPE = Descriptor(
    name="wavelet-shape",
    version=1,
    aspect=Aspect.SHAPE,
    summary="How edges are spread about their centre at three scales",
    size=7 * LEVELS,
    extract=wavelet_shape,
    distance=Euclidean(),
    standardised=True,
)
