"""Measures of real detail in grey pictures, whatever their pixels and bytes."""

import io

import cv2
import numpy as np
from PIL import Image

from retrieval.vision.picture import Floats, Pixels

_SAMPLE_SIDE = 1024


def compare_sizes(large: Pixels, small: Pixels) -> bool | None:
    """Whether the larger of two sizes of a picture has the more detail; None where that is in doubt.

    Resampling either way weakens the finest waves that the smaller can hold, so the one that has them
    stronger came first. An enlargement also has next to nothing finer than those.
    """
    from scipy.fft import dctn

    if large.size > 6 * small.size:
        large = resample(large, (2 * small.shape[1], 2 * len(small)))
    else:
        size = large.shape[1], len(large)
        blocky = resample(small, size, Image.Resampling.NEAREST)
        if cv2.norm(large, blocky, cv2.NORM_L1) < 0.5 * cv2.norm(large, resample(small, size), cv2.NORM_L1):
            return False

    def band(spectrum: Floats, low: float, high: float) -> Floats:
        top, left, bottom, right = (round(share * n) for share in (low, high) for n in small.shape)
        return np.concatenate([spectrum[top:bottom, :right].ravel(), spectrum[:top, left:right].ravel()])

    waves, own = (dctn(each.astype(np.float32), norm="forward", overwrite_x=True) for each in (large, small))
    shared, own, finer = band(waves, 0.75, 1), band(own, 0.75, 1), band(waves, 1, 1.4)
    in_large, in_small, beyond = (each @ each / max(1, each.size) + 1e-12 for each in (shared, own, finer))
    gain = shared @ own / max(1, own.size) / in_large
    if gain < 1.03 and (in_small <= in_large or beyond > 0.27 * in_small):
        return True
    if beyond < 0.25 * in_large and (gain > 1.1 or in_small > 1.5 * in_large):
        return False
    return None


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


def differ_evenly(first: Pixels, second: Pixels) -> bool:
    """Whether calm and busy blocks differ alike, and by more than rounding."""
    if min(first.shape) < 32:
        return False
    sample = _find_sample(first)
    low, high = np.percentile(_diff_blocks(first[sample], second[sample]), (25, 75))
    return bool(low > max(1.2, 0.7 * high))


def measure_area(grey: Pixels) -> float:
    """The share of it that is left without the rows and columns of bars and borders."""
    share = 1.0
    for lines in (grey, grey.T):
        flat = [(np.abs(lines - np.median(lines[end])) < 4).mean(axis=1) > 0.3 for end in (0, -1)]
        share *= 1 - float(np.mean(flat[0] | flat[1]))
    return share


def resample(pixels: Pixels, size: tuple[int, int], method: int = Image.Resampling.LANCZOS) -> Pixels:
    return pixels if pixels.shape[1::-1] == size else np.asarray(Image.fromarray(pixels).resize(size, method))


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
