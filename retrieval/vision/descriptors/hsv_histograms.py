"""Colour histograms in HSV space, over the whole picture and over parts of it."""

from functools import lru_cache

import numpy as np

from ..descriptor import Aspect, Descriptor, register
from ..distances import Euclidean
from ..picture import Floats, Picture, Pixels, shared
from .counting import blocks, count, shares
from .hsv_bins import PERCEPTUAL, UNIFORM

BLOCKS_ACROSS = 3

_uniform_bins = shared(UNIFORM.assign)
_perceptual_bins = shared(PERCEPTUAL.assign)


@lru_cache(maxsize=64)
def diamond_mask(height: int, width: int) -> Pixels:
    """1 where a pixel's centre lies in or on the diamond that joins the edges' midpoints, else 0."""
    down = np.abs(2 * np.arange(height) + 1 - height) * width
    across = np.abs(2 * np.arange(width) + 1 - width) * height
    mask = (down[:, None] <= height * width - across).astype(np.uint8)
    mask.setflags(write=False)
    return mask


def hsv_histogram(picture: Picture) -> Floats:
    """The share of the picture in each of 16 x 4 x 4 bins."""
    return shares(count(_uniform_bins(picture), UNIFORM.size))


def diamond(picture: Picture) -> Floats:
    """Those bins inside the diamond and then outside it, in per cent of the whole picture."""
    bins = _uniform_bins(picture)
    inside = count(bins, UNIFORM.size, diamond_mask(*bins.shape))
    return np.concatenate([inside, count(bins, UNIFORM.size) - inside]) * np.float32(100 / bins.size)


def cumulative_histogram(picture: Picture) -> Floats:
    """Running totals of the 16 x 4 x 4 bins' shares along hue, saturation and value (Stricker and Orengo)."""
    return hsv_histogram(picture).reshape(UNIFORM.shape).cumsum(0).cumsum(1).cumsum(2).ravel()


def global_histogram(picture: Picture) -> Floats:
    """The share of the picture in each of 8 x 3 x 3 bins."""
    return shares(count(_perceptual_bins(picture), PERCEPTUAL.size))


def block_histogram(picture: Picture) -> Floats:
    """The share of each block in those bins, for 3 x 3 blocks row by row."""
    grid = blocks(_perceptual_bins(picture), BLOCKS_ACROSS)
    return shares(np.stack([count(block, PERCEPTUAL.size) for block in grid])).ravel()


HSV_HISTOGRAM = Descriptor(
    name="hsv-histogram",
    version=1,
    aspect=Aspect.COLOUR,
    summary="How much of the picture has each of 256 colours",
    size=UNIFORM.size,
    extract=hsv_histogram,
    distance=Euclidean(),
)
DIAMOND = Descriptor(
    name="diamond",
    version=1,
    aspect=Aspect.COLOUR,
    summary="The colours of the centre and, counting for less, of the corners",
    size=2 * UNIFORM.size,
    extract=diamond,
    distance=Euclidean(parts=(0.8, 0.2)),
)
CUMULATIVE_HISTOGRAM = Descriptor(
    name="cumulative-histogram",
    version=1,
    aspect=Aspect.COLOUR,
    summary="Running totals of 256 colours, so that neighbouring colours count as alike",
    size=UNIFORM.size,
    extract=cumulative_histogram,
    distance=Euclidean(),
)
GLOBAL_HISTOGRAM = Descriptor(
    name="global-histogram",
    version=1,
    aspect=Aspect.COLOUR,
    summary="How much of the picture has each of 72 colours",
    size=PERCEPTUAL.size,
    extract=global_histogram,
    distance=Euclidean(),
)
BLOCK_HISTOGRAM = Descriptor(
    name="block-histogram",
    version=1,
    aspect=Aspect.COLOUR,
    summary="The colours of each ninth of the picture",
    size=BLOCKS_ACROSS**2 * PERCEPTUAL.size,
    extract=block_histogram,
    distance=Euclidean(),
)
register(HSV_HISTOGRAM, DIAMOND, CUMULATIVE_HISTOGRAM, GLOBAL_HISTOGRAM, BLOCK_HISTOGRAM)
