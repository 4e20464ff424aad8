"""Samples of any depth and kind as 8-bit tones."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops

from .colour import to_srgb

_INTEGER_WHITES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16))
_FLOAT_WHITES = (1, 255)
_SAMPLED_SIDE = 512


@dataclass(frozen=True)
class Samples:
    # (height, width, channels of the mode), which is L, RGB, CMYK or LAB.
    colours: NDArray[Any]
    mode: str
    alpha: NDArray[Any] | None = None
    premultiplied: bool = False
    inverted: bool = False
    # The top of the range, where the file says what it is.
    white: int | None = None
    profile: bytes | None = None


def to_bands(samples: Samples, rows: int) -> Iterator[Image.Image]:
    """8-bit images of so many rows, transparent also where samples are missing."""
    tones = _choose_range(samples)
    opaque = 0.0 if samples.alpha is None else _find_opaque(samples.alpha, tones[1])
    # Photographs are cut to their top byte, as Pillow cuts them; lone grey samples are rounded.
    cut = tones == (0, 65535) and samples.colours.dtype.kind == "u" and (samples.mode != "L" or opaque > 0)
    for top in range(0, len(samples.colours), rows):
        values = samples.colours[top : top + rows]
        levels = np.minimum(values >> 8, 255).astype(np.uint8) if cut else _to_eight_bits(values, *tones)
        alpha = _is_present(values).all(axis=2) * np.uint8(255) if values.dtype.kind == "f" else None
        if samples.alpha is not None:
            own = samples.alpha[top : top + rows]
            own = (own >> 8).astype(np.uint8) if cut and opaque == 65535 else _to_eight_bits(own, 0, opaque)
            alpha = own if alpha is None else own & alpha
            if samples.premultiplied:
                levels = (levels * np.uint16(255) // np.maximum(own, 1)[..., None]).clip(0, 255)
        band = Image.frombytes(samples.mode, levels.shape[1::-1], levels.astype(np.uint8).tobytes())
        if samples.inverted:
            band = ImageChops.invert(band)
        if alpha is not None:
            if band.mode in ("CMYK", "LAB"):  # Pillow has no such modes with alpha.
                band = to_srgb(band, samples.profile)
            band.putalpha(Image.fromarray(alpha))
        yield band


def _choose_range(samples: Samples) -> tuple[float, float]:
    colours = samples.colours
    if samples.white or colours.dtype == np.uint8:
        return 0, samples.white or 255
    # A few highlights show that a dark photograph uses all 16 bits. In grey they would be hot pixels.
    if samples.mode == "RGB" and colours.dtype == np.uint16 and colours.max() >= 2**14:
        return 0, 65535
    sides = [(length, min(length, _SAMPLED_SIDE)) for length in colours.shape[:2]]
    grid = np.ix_(*(((np.arange(count) + 0.5) * length / count).astype(int) for length, count in sides))
    return _find_range(colours[grid] if samples.alpha is None else colours[grid][samples.alpha[grid] > 0])


def _find_range(sample: NDArray[Any]) -> tuple[float, float]:
    """The values that stand for black and white, judged from a sample of the pixels.

    Files do not say how much of their depth they use. The smallest usual range that holds the
    picture is taken; where none does, or it would show next to nothing, the picture's own is.
    """
    values = sample[_is_present(sample)].astype(np.float64)
    if not values.size:
        return 0, 1
    low, high = (float(value) for value in np.percentile(values, (0.05, 99.95)))  # Hot pixels aside.
    if low == high:
        low, high = float(values.min()), float(values.max())
    for black, white in _usual_ranges(sample.dtype):
        if black <= low and high <= white:
            enough = (white - black) / (4 if black else 32)
            if low == high or (high - black >= (white - black) / 4 and high - low >= enough):
                return black, white
            break
    return (low, high) if low < high else (low - abs(low), high + abs(high))


def _usual_ranges(dtype: np.dtype[Any]) -> list[tuple[int, int]]:
    if dtype.kind == "f":
        return [(0, white) for white in _FLOAT_WHITES]
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    return [*((0, white) for white in _INTEGER_WHITES if white < most), (0, most), (least, most)]


def _find_opaque(alpha: NDArray[Any], white: float) -> float:
    """The alpha value that means opaque: its type's greatest, or the top of a usual range."""
    if alpha.dtype.kind == "b":
        return 1
    most = float(np.fmax.reduce(alpha, axis=None))
    tops = [top for _, top in _usual_ranges(alpha.dtype)]
    if alpha.dtype.kind == "f":
        return 1 if most < 2 else max(most, tops[-1])
    return white if most == white else next(top for top in tops if top >= min(max(most, white), tops[-1]))


def _to_eight_bits(values: NDArray[Any], black: float, white: float) -> NDArray[np.uint8]:
    if values.dtype == np.uint8 and (black, white) == (0, 255):
        return values
    levels = np.where(_is_present(values), values, np.float64(black)).clip(black, white)
    return np.asarray((levels - black) * (255 / (white - black)) + 0.5).astype(np.uint8)


def _is_present(values: NDArray[Any]) -> NDArray[np.bool_]:
    """False for the NaN or huge number that marks a gap in floats."""
    return np.abs(values) < np.float32(1e30) if values.dtype.kind == "f" else np.ones(values.shape, bool)
