"""Which of two versions to keep. Each function says whether that is the larger, or else the first."""

import cv2
import numpy as np

from retrieval.vision.decoding import decode
from retrieval.vision.decoding.contents import Contents

from . import detail
from .pairs import Pair

_RICHER = 1.3
_COARSE_STEPS = 55  # The mean step of a JPEG at about quality 50.
_SELDOM_COPIES = ("PNG", "TIFF", "BMP", "HEIF")


def prefer_copy(pair: Pair) -> tuple[bool, bool]:
    """Of two that show the same; and whether it is sure that the other has no more detail."""
    if not pair.is_resized:
        return _prefer_source(pair), not _has_other_grain(pair)
    large, small = pair.whole.grey, pair.second.grey
    better = detail.compare_sizes(large, small)
    # A soft picture has too little fine detail to go by. But whichever came first remakes the other.
    down = detail.measure_remaking(large, small, pair.small.jpeg_steps)
    up = detail.measure_remaking(small, large, pair.large.jpeg_steps)
    if down < 0.8 * up and up > (0.7 if better is False else 0.5):
        return True, True
    if better is False:
        return False, True
    if pair.picked or pair.large.from_camera > pair.small.from_camera:
        return True, True
    if better is None:
        return down < up and up > 0.5 and pair.large.from_camera == pair.small.from_camera, down > 1.6 * up
    steps = [np.mean(each.jpeg_steps or 0) for each in (pair.large, pair.small)]
    scale = len(large) / len(small)
    # The noise of a good JPEG passes for detail, and so do the edges of a poor one's blocks.
    if scale > 1.25 and up < 0.45 and down > 0.75 * up:
        return False, False
    return True, bool(scale >= 2 or steps[0] <= max(_COARSE_STEPS, scale * steps[1]))


def prefer_unedited(pair: Pair) -> bool:
    """Of two that differ within one frame. Both stay, so a good guess will do."""
    large, small, difference = pair.large, pair.small, pair.difference
    one, other = pair.first.grey, pair.second.grey
    if large.from_camera != small.from_camera:
        return large.from_camera
    if large.has_palette != small.has_palette:
        return small.has_palette
    if pair.is_resized:
        return difference.errors.max() > 40 or prefer_copy(pair)[0]
    if older := _find_older(pair, -1 if pair.is_mirrored else 1):
        return older > 0
    if pair.is_mirrored:  # Nothing else tells the two sides apart.
        return len(large.data) >= len(small.data)
    # Blurring takes away far more of the finest detail than sharpening adds.
    sharpness = [cv2.meanStdDev(cv2.Laplacian(each, cv2.CV_16S))[1].item() for each in (one, other)]
    if max(sharpness) > 2.3 * min(sharpness):
        return sharpness[0] > sharpness[1]
    if difference.errors.max() < 25 and difference.blur < 0.15:
        return _prefer_source(pair)
    # Writing makes a place busier.
    busyness = difference.busyness[:, difference.errors > difference.allowed].sum(axis=1)
    return bool(busyness[0] <= busyness[1])


def prefer_uncropped(large: Contents, small: Contents) -> bool:
    """Of two in other frames, which both stay. Bars and borders do not count."""
    if large.from_camera != small.from_camera:
        return large.from_camera
    areas = [each.pixels * detail.measure_area(decode(each.data).grey) for each in (large, small)]
    return areas[0] - areas[1] >= (large.pixels - small.pixels) / 2 * min(areas) / small.pixels


def _prefer_source(pair: Pair) -> bool:
    files, greys = (pair.large, pair.small), (pair.first.grey, pair.second.grey)
    merits: list[tuple[int, ...]] = [(each.has_unseen, each.from_camera, len(each.notes)) for each in files]
    if np.array_equal(pair.first.rgb, pair.second.rgb):
        merits = [
            (*merit, not each.has_palette, -len(each.data)) for merit, each in zip(merits, files, strict=True)
        ]
        return merits[0] >= merits[1]
    richness = [detail.measure_richness(grey) for grey in greys]
    # Dithering is no detail.
    if max(richness) > _RICHER * min(richness) and not files[int(np.argmax(richness))].has_palette:
        return richness[0] > richness[1]
    if merits[0][:2] != merits[1][:2]:
        return merits[0] > merits[1]
    if older := _find_older(pair):
        return older > 0
    # A JPEG that was not made from the other is likely its source, unless a profile upset that test.
    merits = [
        (
            bool(each.jpeg_steps) and not each.profile,
            not each.has_palette,
            each.header.format in _SELDOM_COPIES,
            len(each.data),
        )
        for each in files
    ]
    return merits[0] >= merits[1]


def _has_other_grain(pair: Pair) -> bool:
    """Whether they differ by an even noise that no saving explains: two exposures, or grain put in."""
    if any(each.header.format in ("WEBP", "AVIF", "HEIF") for each in (pair.large, pair.small)):
        return False  # These smooth a grain away, and leave no trace to prove it by.
    return detail.differ_evenly(pair.first.grey, pair.second.grey) and not _find_older(pair)


def _find_older(pair: Pair, direction: int = 1) -> float:
    """Above 0 if JPEG's traces show that the first came first, below 0 for the second. -1 mirrors."""
    one, other = pair.first.grey, pair.second.grey
    steps, others = pair.large.jpeg_steps, pair.small.jpeg_steps
    forward = detail.measure_descent(one[:, ::direction], other, others, steps) if others else 0
    return forward - (detail.measure_descent(other[:, ::direction], one, steps, others) if steps else 0)
