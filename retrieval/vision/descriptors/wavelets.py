"""Texture, colour and shape from Haar wavelet transforms."""

from typing import NamedTuple

import cv2
import numpy as np
import pywt

from ..descriptor import Aspect, Descriptor, register
from ..distances import Euclidean
from ..picture import Floats, Picture, shared
from .counting import blocks
from .derivatives import length
from .hu import invariants

BLOCKS_ACROSS = 4
LEVELS = 3
# Of each of Hu's invariants, as a polynomial in the normalised moments.
DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])


class Bands(NamedTuple):
    """A coarser picture, and the detail it lacks, named for the way the edges run."""

    approximation: Floats
    horizontal: Floats
    vertical: Floats
    diagonal: Floats


def haar_step(planes: Floats) -> Bands:
    """One level of the transform, over the last two axes."""
    # Rows first is the faster order, and it swaps the two directions that PyWavelets names.
    approximation, (vertical, horizontal, diagonal) = pywt.dwt2(planes, "haar", axes=(-1, -2))
    return Bands(approximation, horizontal, vertical, diagonal)


def haar_bands(picture: Picture) -> Bands:
    return haar_step(np.divide(picture.grey, 255, dtype=np.float32))


def haar(picture: Picture) -> Floats:
    """The energy, as a root mean square, of each detail band in each of 4 x 4 blocks."""
    energies = [
        [cv2.norm(block) / block.size**0.5 for block in blocks(band, BLOCKS_ACROSS)]
        for band in haar_bands(picture)[1:]
    ]
    return np.array(energies, np.float32).ravel()


@shared
def _pyramid(picture: Picture) -> list[Bands]:
    """Three levels, from fine to coarse. Each band holds the three CIELAB channels."""
    levels = [haar_step(np.stack(cv2.split(picture.half.lab)))]
    while len(levels) < LEVELS:
        levels.append(haar_step(levels[-1].approximation))
    return levels


def wavelet_colour(picture: Picture) -> Floats:
    """Per CIELAB channel, mean and deviation of each detail band's magnitude, then of the approximation."""
    levels = _pyramid(picture)
    bands = [np.abs(band) for level in levels for band in level[1:]] + [levels[-1].approximation]
    return np.array([cv2.meanStdDev(channel) for band in bands for channel in band], np.float32).ravel()


def wavelet_shape(picture: Picture) -> Floats:
    """Hu's invariants of each level's edges in lightness, brought to the first degree by signed roots."""
    moduli = [length(level.horizontal[0], level.vertical[0]) for level in _pyramid(picture)]
    moments = np.stack([invariants((modulus > modulus.mean()).view(np.uint8)) for modulus in moduli])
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
register(HAAR, WAVELET_COLOUR, WAVELET_SHAPE)
