"""Overall shape: the outline of a flat figure, or where edges lie in any other picture."""

import cv2
import numpy as np

from ..descriptor import Aspect, Descriptor, register
from ..distances import Euclidean
from ..picture import Floats, Picture, Pixels, resize
from .outlines import largest_outline, walk

SIDE = 64
CELLS = 5
DIRECTIONS = 6
# Row i is how much each row of pixels counts towards cell i: it fades to 0 at the next cell's centre.
POOLING = np.maximum(
    0, 1 - np.abs((np.arange(SIDE) + 0.5) * CELLS / SIDE - 0.5 - np.arange(CELLS)[:, None])
).astype(np.float32)

OUTLINE_STEPS = 128
CHORD_STEPS = (8, 16, 32)
HARMONICS = 10
CHORDS_SIZE = (2 + len(CHORD_STEPS)) * HARMONICS
# The outline takes over as the part of grey's variance that two tones explain rises through this range.
FLATNESS = (0.945, 0.965)
# A variance that every picture is taken to have, so that two barely different tones make no figure.
GRAIN = 10


def gradients(picture: Picture) -> Floats:
    """Histograms of edge direction in 5 x 5 cells, the same for a picture and its mirror image."""
    grey = resize(picture.half.grey, SIDE, SIDE)
    across, down = (cv2.Sobel(grey, cv2.CV_32F, x, 1 - x, ksize=1) for x in (1, 0))
    strength, angle = cv2.cartToPolar(across, down)
    turn = angle * (DIRECTIONS / np.pi) % DIRECTIONS
    apart = np.abs(turn - np.arange(DIRECTIONS, dtype=np.float32)[:, None, None])
    votes = strength * np.maximum(1 - np.minimum(apart, DIRECTIONS - apart), 0)
    cells = POOLING @ votes @ POOLING.T
    totals = cells.sum(axis=0)
    # Each cell is scaled by its own contrast, but a nearly flat one is not blown up.
    cells = np.sqrt(cells / (totals + 0.3 * totals.mean() + 1e-6))
    mirrored = np.roll(cells[::-1, :, ::-1], 1, axis=0)
    both, either = cells + mirrored, np.abs(cells - mirrored)
    return np.concatenate([both[..., : (CELLS + 1) // 2], either[..., : CELLS // 2]], axis=None) / (2 * CELLS)


def figure(picture: Picture) -> tuple[Pixels, float]:
    """The tone, of two, that holds less of the border; and from 0 to 1, how surely there are just two."""
    grey = picture.half.grey
    mask = np.asarray(cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1], np.uint8)
    if np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() > 0.5:
        mask = 1 - mask
    tones = [cv2.meanStdDev(grey, mask=part) for part in (mask, 1 - mask)]
    (first, first_spread), (second, second_spread) = np.reshape(tones, (2, 2))
    share = mask.mean()
    between = share * (1 - share) * (first - second) ** 2
    within = share * first_spread**2 + (1 - share) * second_spread**2
    return mask, float(np.interp(between / (between + within + GRAIN), FLATNESS, (0, 1)))


def chords(outline: Floats) -> Floats:
    """Roots of the Fourier magnitudes of radii and chords: the same at any place, size or angle."""
    points = walk(outline, OUTLINE_STEPS)
    points /= max(np.sqrt(np.mean(np.abs(points) ** 2)), 1e-6)
    signatures = [2 * np.abs(points), np.abs(points - np.roll(points, OUTLINE_STEPS // 2))]
    for steps in CHORD_STEPS:
        behind, ahead = np.roll(points, steps), np.roll(points, -steps)
        signatures.append(np.abs(ahead - behind) / max(np.abs(ahead - points).mean(), 1e-6))
    return np.sqrt(np.abs(np.fft.rfft(signatures, norm="forward"))[:, :HARMONICS], dtype=np.float32).ravel()


def form(picture: Picture) -> Floats:
    """Gradients, then chords. A photograph has only the first, and a flat figure mostly the second."""
    mask, flat = figure(picture)
    outline = chords(largest_outline(mask)) if flat else np.zeros(CHORDS_SIZE, np.float32)
    return np.concatenate([gradients(picture) * (1 - 0.7 * flat), outline * flat])


FORM = Descriptor(
    name="form",
    version=1,
    aspect=Aspect.SHAPE,
    summary="Where edges lie and which way they run; for a silhouette, its outline at any angle",
    size=DIRECTIONS * CELLS**2 + CHORDS_SIZE,
    extract=form,
    distance=Euclidean(),
)
register(FORM)
