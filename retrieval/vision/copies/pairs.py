"""Two originals of one shape, laid over each other at the smaller one's size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import cv2
import numpy as np
from PIL import Image

from retrieval.vision.decoding.colour import to_srgb
from retrieval.vision.decoding.contents import Contents, read_opacity
from retrieval.vision.picture import Picture, Pixels, resize, shrink

from .detail import resample
from .differences import Difference, agree_in_colour, measure_difference

# What resampling filters and compression blur or sharpen. More than that is an edit.
_RESIZED_BLUR, _SAME_SIZE_BLUR = 0.15, 0.07

Decode = Callable[[bytes, int], Picture]


@dataclass(frozen=True)
class Pair:
    large: Contents
    small: Contents
    # The larger one in grey as it was decoded, and at the size of the smaller, which is `second`.
    whole: Pixels
    first: Picture
    second: Picture
    # Whether the smaller is the larger's pixels, picked without smoothing.
    picked: bool
    difference: Difference

    @property
    def is_resized(self) -> bool:
        return self.large.pixels > self.small.pixels

    @property
    def is_mirrored(self) -> bool:
        one, other = self.first.grey, self.second.grey
        return cv2.norm(one[:, ::-1], other, cv2.NORM_L1) < cv2.norm(one, other, cv2.NORM_L1)


def lay_over(large: Contents, small: Contents, decode: Decode, side: int | None = None) -> Pair:
    """At `side` pixels for a rough look, or else at the smaller one's own."""
    whole, second = (decode(each.data, side or each.side) for each in (large, small))
    height, width = second.grey.shape
    smooth = rgb = resample(whole.rgb, (width, height))
    if smooth is not whole.rgb:
        rgb = min(
            chain([smooth], _pick_pixels(whole.rgb, width, height)),
            key=lambda view: cv2.norm(view, second.rgb) * (0.8 if view is smooth else 1),
        )
    first = Picture(rgb)
    lossless = {large.header.format, small.header.format} <= {"PNG", "TIFF", "BMP"}
    difference = measure_difference(first.grey, second.grey, lossless and large.pixels == small.pixels)
    return Pair(large, small, whole.grey, first, second, rgb is not smooth, difference)


def _pick_pixels(rgb: Pixels, width: int, height: int) -> Iterator[Pixels]:
    """Made smaller as by the programs that do not smooth first."""
    yield resample(rgb, (width, height), Image.Resampling.NEAREST)
    yield from (resize(rgb, width, height, way) for way in (cv2.INTER_LINEAR, cv2.INTER_CUBIC))


def shows_same(pair: Pair) -> bool:
    """Whether nothing but resizing and compression sets them apart."""
    large, small, difference = pair.large, pair.small, pair.difference
    if not difference.is_noise or difference.blur > (_RESIZED_BLUR if pair.is_resized else _SAME_SIZE_BLUR):
        return False
    if large.has_alpha or small.has_alpha:
        size = small.header.width, small.header.height
        if not measure_difference(read_opacity(large, size), read_opacity(small, size)).is_noise:
            return False
    return agree_in_colour(pair.first.rgb, pair.second.rgb)


def shows_same_values(pair: Pair) -> bool:
    """Whether the smaller is a copy by a program that dropped the colour profile, as many do."""
    if not pair.large.profile or pair.small.profile:
        return False
    second = Picture(np.asarray(to_srgb(Image.fromarray(pair.second.rgb), pair.large.profile)))
    return shows_same(
        replace(pair, second=second, difference=measure_difference(pair.first.grey, second.grey))
    )


def shows_other_documents(pair: Pair) -> bool:
    """Whether both are marks on a flat ground, in one layout, and somewhere each has other marks."""
    errors, calmer = pair.difference.errors, pair.difference.busyness.min(axis=0)
    if (
        not ((errors > np.maximum(1.5 * pair.difference.allowed, 25)) & (calmer > 6)).any()
        or pair.is_mirrored
    ):
        return False
    # Without its strokes, a document is a few flat fields.
    one, other = (cv2.medianBlur(shrink(each.grey, 512), 21) for each in (pair.first, pair.second))
    fields = np.sort(np.bincount(one.ravel() // 16))[-4:].sum() / one.size
    return bool(fields > 0.93 and cv2.absdiff(one, other).mean() < 4 and np.mean(calmer < 2.5) > 0.15)
