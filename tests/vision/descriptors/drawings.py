"""Pictures for tests, and the descriptors to run on them."""

import cv2
import numpy as np
from hypothesis import strategies as st

from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.picture import Picture

HAND_MADE = [descriptor for descriptor in DESCRIPTORS.values() if descriptor.model is None]
RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def describe(name, pixels):
    """A descriptor's vector for RGB or grey pixels."""
    pixels = np.ascontiguousarray(pixels, np.uint8)
    return DESCRIPTORS[name].extract(Picture(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)))


def distance(name, first, second):
    return DESCRIPTORS[name].distance(describe(name, first)[None], describe(name, second)[None])[0, 0]


def flat(colour, height=12, width=12):
    return np.full((height, width, 3), colour, np.uint8)


def clouds(seed, height=96, width=96, grain=8):
    """Smooth random colours."""
    coarse = np.random.default_rng(seed).integers(0, 256, (height // grain, width // grain, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def star(points, radius=60, turn=0.0, centre=(96, 96)):
    """A white star on black, 192 pixels square."""
    angles = np.arange(2 * points) * np.pi / points + turn
    reach = np.tile([radius, radius / 2], points)[:, None]
    corners = np.rint(centre + reach * np.column_stack([np.cos(angles), np.sin(angles)])).astype(np.int32)
    return cv2.fillPoly(np.zeros((192, 192), np.uint8), [corners], 255)


@st.composite
def awkward_pictures(draw):
    """Tiny, thin and full-sized pictures: flat, grey, two-toned, with one speck, or noise."""
    sides = st.sampled_from([1, 2, 3, 384]) | st.integers(1, 384)
    shape = (draw(sides), draw(sides), 3)
    random = np.random.default_rng(draw(st.integers(0, 99)))
    kind = draw(st.sampled_from(["flat", "grey", "two-toned", "speck", "noise"]))
    rgb = np.full(shape, draw(st.sampled_from([0, 255, 77, RED])), np.uint8)
    if kind == "speck":
        rgb[random.integers(shape[0]), random.integers(shape[1])] ^= 255
    elif kind == "two-toned":
        rgb[random.random(shape[:2]) < 0.5] ^= 255
    elif kind != "flat":
        rgb[:] = random.integers(0, 256, shape if kind == "noise" else (*shape[:2], 1))
    rgb.setflags(write=False)
    return Picture(rgb)
