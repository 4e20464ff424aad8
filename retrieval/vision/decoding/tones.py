"""16-bit, 32-bit and floating-point samples as 8-bit tones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_INTEGER_WHITES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16))
_FLOAT_WHITES = (1, 255)


def find_range(sample: NDArray[Any], key: int | None = None) -> tuple[float, float]:
    """The values that stand for black and white, judged from a sample of the pixels.

    Files do not say how much of their depth they use. The smallest usual range that holds the
    picture is taken; where none does, or it would show next to nothing, the picture's own is.
    """
    values = sample[_is_present(sample, key)].astype(np.float64)
    if not values.size:
        return 0, 1
    low, high = (float(value) for value in np.percentile(values, (0.05, 99.95)))  # Hot pixels aside.
    if low == high:
        low, high = float(values.min()), float(values.max())
    for white in _FLOAT_WHITES if sample.dtype.kind == "f" else _INTEGER_WHITES:
        if low >= 0 and high <= white:
            if low == high or (high >= white / 4 and high - low >= white / 32):
                return 0, white
            break
    return (low, high) if low < high else (low - abs(low), high + abs(high))


def to_eight_bits(values: NDArray[Any], tones: tuple[float, float], key: int | None = None) -> Image.Image:
    """(height, width) or (height, width, 3) samples as an image, transparent where they are missing."""
    black, white = tones
    present = _is_present(values, key)
    levels = np.where(present, values, np.float64(black)).clip(black, white)
    image = Image.fromarray(((levels - black) * (255 / (white - black)) + 0.5).astype(np.uint8))
    if not present.all():
        image.putalpha(Image.fromarray(np.atleast_3d(present).all(axis=2)))
    return image


def _is_present(values: NDArray[Any], key: int | None) -> NDArray[np.bool_]:
    """False for a PNG's transparent value, and for the NaN or huge number that marks a gap in floats."""
    if values.dtype.kind == "f":
        return np.abs(values) < np.float32(1e30)
    return np.ones(values.shape, bool) if key is None else values != key
