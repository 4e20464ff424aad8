"""Measures of real detail in grey pictures, whatever their pixels and bytes."""

import io
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from retrieval.vision.picture import Floats, Pixels

_SAMPLE_SIDE = 1024


class Waves(NamedTuple):
    """The finest waves that the smaller of two sizes of a picture can hold, relative to the larger's.

    Enlarging weakens them, so the smaller has a gain above 1 if it came first. Reducing never gives that.
    """

    # Of the waves that both have.
    gain: float
    # Of all the smaller's, with those that compression or picking pixels added.
    power: float
    # The power of the larger's still finer waves, of which an enlargement has next to none.
    beyond: float


def measure_waves(large: Pixels, small: Pixels) -> Waves:
    from scipy.fft import dctn

    if large.size > 6 * small.size:
        large = resample(large, (2 * small.shape[1], 2 * len(small)))

    def find_bands(grey: Pixels, *edges: float) -> Iterator[Floats]:
        spectrum = dctn(grey.astype(np.float32), norm="forward", overwrite_x=True)
        for band in pairwise(edges):
            top, left, bottom, right = (round(share * n) for share in band for n in small.shape)
            yield np.concatenate([spectrum[top:bottom, :right].ravel(), spectrum[:top, left:right].ravel()])

    (shared, finer), (own,) = find_bands(large, 0.75, 1, 1.4), find_bands(small, 0.75, 1)
    products = (shared, shared), (shared, own), (own, own), (finer, finer)
    unit, *means = (float(a @ b) / max(1, a.size) + 1e-12 for a, b in products)
    return Waves(*(mean / unit for mean in means))


def measure_remaking(source: Pixels, target: Pixels, steps: list[int] | None) -> float:
    """By how many levels `source` misses `target`, once resized to it and saved with its JPEG steps."""
    rows, columns = _find_sample(target) if min(target.shape) >= 8 else map(slice, (0, 0), target.shape)
    down, across = np.divide(source.shape, target.shape)
    box = columns.start * across, rows.start * down, columns.stop * across, rows.stop * down
    image, wanted = Image.fromarray(source), target[rows, columns]
    box = (*box[:2], min(box[2], image.width), min(box[3], image.height))
    tries = (np.asarray(image.resize(wanted.shape[::-1], way, box)) for way in Image.Resampling)
    nearest = min(tries, key=lambda made: cv2.norm(made, wanted))
    return float(cv2.absdiff(_compress(nearest, steps) if steps else nearest, wanted).mean())


def measure_richness(grey: Pixels) -> float:
    """Roughly the bits that its blocks hold. Hard compression takes many, and saving as PNG adds none."""
    from scipy.fft import dctn

    sample = grey[_find_sample(grey)].astype(np.float32)
    if not sample.size:
        return 0
    blocks = dctn(sample.reshape(len(sample) // 8, 8, -1, 8), axes=(1, 3), norm="ortho")
    return float(np.log1p(np.square(blocks / 3)).mean())


def measure_descent(source: Pixels, jpeg: Pixels, steps: list[int], own_steps: list[int] | None) -> float:
    """Above 0 if a JPEG with these steps was saved from `source`, below if the reverse, 0 if neither.

    Saving a true source with those steps gives the JPEG. So does saving a faithful copy of the JPEG, but
    that differs from it by less than such steps lose. `own_steps` are the source's, if it is a JPEG too.
    """
    source, jpeg = source[_find_sample(jpeg)], jpeg[_find_sample(jpeg)]
    if min(source.shape) < 16:
        return 0
    before, after = _diff_blocks(source, jpeg), _diff_blocks(_compress(source, steps), jpeg)
    changed = before > 0
    misses = np.minimum(after[changed] / before[changed], 1)
    if not misses.size or np.median(misses) > 0.6:  # Medians, so that a caption does not count.
        return 0
    fit = 1 - float(misses.mean())
    if own_steps and sum(own_steps) > 0.65 * sum(steps):  # Too coarse for a faithful copy.
        return fit
    off_grid = np.ascontiguousarray(source[3:-5, 3:-5])
    lost = _diff_blocks(off_grid, _compress(off_grid, steps))
    usual = (0.5 if own_steps else 0.7) * np.median(lost[lost > 0]) if lost.any() else 0
    return fit if np.median(before[changed]) > usual else -fit


def differ_evenly(first: Pixels, second: Pixels, levels: float) -> bool:
    """Whether calm and busy blocks differ alike, and by more than so many levels."""
    if min(first.shape) < 32:
        return False
    sample = _find_sample(first)
    low, high = np.percentile(_diff_blocks(first[sample], second[sample]), (25, 75))
    return bool(low > max(levels, 0.7 * high))


def differ_widely(first: Pixels, second: Pixels) -> bool:
    """Whether they differ all over, by more than the rounding of saving a JPEG again as it was."""
    return cv2.norm(first, second, cv2.NORM_L1) > 0.25 * first.size


def measure_areas(greys: list[Pixels]) -> list[float]:
    """The share of each that is left without the flat tones that lie along most of a side of any."""
    flat = np.zeros(256, bool)
    for side in (side for grey in greys for side in (grey[0], grey[-1], grey[:, 0], grey[:, -1])):
        tones = np.abs(np.arange(256) - np.median(side)) < 4
        flat |= tones & (tones[side].mean() > 0.7)
    return [1.001 - float(flat[grey].mean()) for grey in greys]


def resample(pixels: Pixels, size: tuple[int, int], method: int = Image.Resampling.LANCZOS) -> Pixels:
    """Resizes as Pillow does. It goes plane by plane, which takes a quarter of the memory."""
    if pixels.shape[1::-1] == size:
        return pixels
    if pixels.ndim == 2:
        return np.asarray(Image.fromarray(pixels).resize(size, method))
    return np.dstack([resample(pixels[..., plane], size, method) for plane in range(3)])


def _find_sample(grey: Pixels) -> tuple[slice, slice]:
    """Whole JPEG blocks from the middle."""
    height, width = (min(length // 8 * 8, _SAMPLE_SIDE) for length in grey.shape)
    top, left = (len(grey) - height) // 16 * 8, (grey.shape[1] - width) // 16 * 8
    return slice(top, top + height), slice(left, left + width)


def _diff_blocks(first: Pixels, second: Pixels) -> Floats:
    return cv2.absdiff(first, second).reshape(len(first) // 8, 8, -1, 8).mean(axis=(1, 3), dtype=np.float32)


def _compress(grey: Pixels, steps: list[int]) -> Pixels:
    file = io.BytesIO()
    Image.fromarray(grey).save(file, "JPEG", qtables=[steps])
    return np.asarray(Image.open(file))
