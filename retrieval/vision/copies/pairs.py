"""Two originals of one shape, laid over each other at the smaller one's size."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from retrieval.vision.decoding import decode
from retrieval.vision.decoding.colour import to_srgb
from retrieval.vision.decoding.contents import MOST_PIXELS, Contents, read_opacity
from retrieval.vision.picture import Picture, resize, shrink

from .detail import resample
from .differences import Difference, agree_in_colour, measure_difference

# What resampling filters and compression blur or sharpen. More than that is an edit.
_RESIZED_BLUR, _SAME_SIZE_BLUR = 0.15, 0.07


@dataclass(frozen=True)
class Pair:
    large: Contents
    small: Contents
    # The larger one as it was decoded, and at the size of the smaller, which is `second`.
    whole: Picture
    first: Picture
    second: Picture
    # Whether the smaller is the larger's pixels, picked without smoothing.
    picked: bool
    difference: Difference

    @property
    def is_resized(self) -> bool:
        return self.large.pixels > self.small.pixels


def lay_over(large: Contents, small: Contents, side: int | None = None) -> Pair:
    """At `side` pixels for a rough look, or else at the smaller one's own."""
    whole, second = (decode(each.data, side or each.side) for each in (large, small))
    height, width = second.grey.shape
    smooth = resample(whole.rgb, (width, height))
    views = [smooth]
    if smooth is not whole.rgb:  # As programs do it that take no care.
        views.append(resample(whole.rgb, (width, height), Image.Resampling.NEAREST))
        views += [resize(whole.rgb, width, height, way) for way in (cv2.INTER_LINEAR, cv2.INTER_CUBIC)]
    errors = [cv2.norm(view, second.rgb, cv2.NORM_L2) * (0.8 if view is smooth else 1) for view in views]
    best = int(np.argmin(errors))
    first = Picture(views[best])
    lossless = {large.header.format, small.header.format} <= {"PNG", "TIFF", "BMP"}
    difference = measure_difference(first.grey, second.grey, lossless and large.pixels == small.pixels)
    return Pair(large, small, whole, first, second, best > 0, difference)


def shows_same(pair: Pair) -> bool:
    """Whether nothing but resizing and compression sets them apart."""
    large, small, first = pair.large, pair.small, pair.first

    def agrees(second: Picture, difference: Difference) -> bool:
        blur = _RESIZED_BLUR if pair.is_resized else _SAME_SIZE_BLUR
        return difference.is_noise and difference.blur <= blur and agree_in_colour(first.rgb, second.rgb)

    if not agrees(pair.second, pair.difference):
        if not large.profile or small.profile:
            return False
        # Many programs drop the colour profile and keep the values.
        second = Picture(np.asarray(to_srgb(Image.fromarray(pair.second.rgb), large.profile)))
        if not agrees(second, measure_difference(first.grey, second.grey)):
            return False
    if not large.has_alpha and not small.has_alpha:
        return True
    size = small.header.width, small.header.height
    fits = large.pixels <= MOST_PIXELS
    return fits and measure_difference(read_opacity(large, size), read_opacity(small, size)).is_noise


def shows_other_documents(pair: Pair) -> bool:
    """Whether both are marks on a flat ground, in one layout, and somewhere each has other marks."""
    errors, calmer = pair.difference.errors, pair.difference.busyness.min(axis=0)
    if not ((errors > np.maximum(1.5 * pair.difference.allowed, 25)) & (calmer > 6)).any():
        return False
    # Without its strokes, a document is a few flat fields.
    one, other = (cv2.medianBlur(shrink(each.grey, 512), 21) for each in (pair.first, pair.second))
    fields = np.sort(np.bincount(one.ravel() // 16))[-4:].sum() / one.size
    return bool(fields > 0.93 and cv2.absdiff(one, other).mean() < 4 and np.mean(calmer < 1) > 0.15)
