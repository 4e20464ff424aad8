"""Lays one thumbnail over another, as their keypoints say or frame on frame."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.vision.keypoints import Keypoints
from retrieval.vision.keypoints.geometry import find_fit
from retrieval.vision.picture import Floats, Picture

from .differences import blur

# An affine matrix of 3 by 3, from fractions of one picture's width and height to fractions of another's.
Transform = NDArray[np.float64]
Mask = NDArray[np.bool_]

SAME_FRAME: Transform = np.eye(3)
MIRROR: Transform = np.array([[-1.0, 0, 1], [0, 1, 0], [0, 0, 1]])

# Contrast, in grey levels, below which detail is taken for the noise of compression.
_NOISE = 6.0


@dataclass(frozen=True)
class Overlay:
    """Two pictures pixel for pixel, in the first one's frame. Outside `shared` both show the first."""

    colours: tuple[Floats, Floats]
    shared: Mask

    @cached_property
    def greys(self) -> list[Floats]:
        return [np.asarray(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), np.float32) for each in self.colours]

    @cached_property
    def details(self) -> list[Floats]:
        """Edges and texture divided by the local contrast, which brightening leaves much as they were."""
        bands = (blur(grey, 0.8) - blur(grey, 2.5) for grey in self.greys)
        return [
            band / np.sqrt(blur(band * band, 2.5) + np.float32(_NOISE**2)) * self.shared for band in bands
        ]

    @cached_property
    def squares(self) -> tuple[Floats, Floats]:
        """At each pixel, the detail that differs and all the detail."""
        first, second = self.details
        return np.square(first - second), np.square(first) + np.square(second)


def find_transform(first: Keypoints, second: Keypoints) -> Transform | None:
    """How an edit would take the first picture to the second, by the keypoints that agree.

    An edit turns, scales, stretches or mirrors. Another shot's perspective is left for the pixels to show.
    """
    fits = [found for view in (first, first.mirrored) if (found := find_fit(view, second))]
    if not fits:
        return None
    best = max(fits, key=lambda found: len(found.query_rows))
    here, there = first.pixels[best.query_rows], second.pixels[best.stored_rows]
    affine, _ = cv2.estimateAffine2D(here, there, ransacReprojThreshold=1.5, maxIters=50)
    if affine is None or not abs(np.linalg.det(affine[:, :2])) > 1e-3:
        return None
    scale, unscale = (
        np.diag([first.width, first.height, 1]),
        np.diag([1 / second.width, 1 / second.height, 1]),
    )
    return unscale @ np.vstack([affine, [0, 0, 1]]) @ scale


def lay_over(first: Picture, second: Picture, transform: Transform, side: int) -> Overlay:
    """At about `side` by `side` pixels, or the fewer that either picture has."""
    own, other = (np.array(each.grey.shape[::-1]) for each in (first, second))
    # The first one's sides in the second one's pixels.
    spans = np.linalg.norm(transform[:2, :2] * other[:, None], axis=0)
    size = np.minimum(np.minimum(own, spans), own * side / own.prod() ** 0.5).round().clip(6, 4 * side)
    matching = np.linalg.norm(np.linalg.inv(transform)[:2, :2] * size[:, None], axis=0).round().clip(1, None)
    fixed = _shrink(first, size)
    moved = _warp(_shrink(second, matching), transform, fixed.shape, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    # At the rim, a border or a turned picture's corners bleed in.
    shared = find_shared(transform, fixed.shape, rim=0 if is_same_frame(transform) else 2)
    return Overlay((fixed, np.where(shared[..., None], moved, fixed)), shared)


def is_same_frame(transform: Transform) -> bool:
    return any(np.abs(transform - frame).max() < 0.007 for frame in (SAME_FRAME, MIRROR))


def find_shared(transform: Transform, shape: tuple[int, ...], rim: int = 0) -> Mask:
    """The pixels of a picture of this shape that fall within the other."""
    inside = _warp(np.ones((256, 256), np.uint8), transform, shape, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)
    return cv2.erode(inside, np.ones((2 * rim + 1,) * 2, np.uint8), borderValue=(0,)) > 0


def _warp(
    values: np.ndarray, transform: Transform, shape: tuple[int, ...], way: int, border: int
) -> np.ndarray:
    def to_pixels(height: int, width: int, *_: int) -> Transform:
        return np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]])

    matrix = to_pixels(*values.shape) @ transform @ np.linalg.inv(to_pixels(*shape))
    flags = way | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values, matrix[:2], shape[1::-1], flags=flags, borderMode=border)


def _shrink(picture: Picture, size: np.ndarray) -> Floats:
    """In floats, since rounding would drown a faint texture, and smoothed, since a weave would alias."""
    width, height = size.astype(int).tolist()
    is_rough = max(width, height) <= 44 and picture.grey.size > 60_000
    rgb = (picture.quarter if is_rough else picture).rgb
    values = blur(rgb.astype(np.float32), max(0.5, 0.35 * min(rgb.shape[1] / width, len(rgb) / height)))
    return np.asarray(cv2.resize(values, (width, height), interpolation=cv2.INTER_AREA), np.float32)
