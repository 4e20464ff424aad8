"""A picture as horizontal bands of 8-bit pixels, so that no conversion copies the whole of it."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageFile

from .deep_colour import read_deep_colour
from .png import can_stream, stream_png
from .tones import find_range, to_eight_bits

_BAND_PIXELS = 2_000_000
_STREAMED_PIXELS = 16_000_000
_DEEP_MODES = ("I", "F", "I;16", "I;16L", "I;16B", "I;16N")


def read_bands(image: ImageFile.ImageFile, data: bytes, multiple: int) -> Iterator[Image.Image]:
    """Bands from top to bottom, in a mode whose pixels can be averaged: L, RGB, CMYK, LAB, La or RGBa.

    All but the last have one height, a multiple of `multiple`.
    """
    rows = max(1, _BAND_PIXELS // (image.width * multiple)) * multiple
    if (samples := read_deep_colour(image, data)) is not None:
        tones = find_range(samples[:: 1 + len(samples) // 512, :: 1 + samples.shape[1] // 512])
        bands = (to_eight_bits(samples[top : top + rows], tones) for top in range(0, len(samples), rows))
    elif image.mode in _DEEP_MODES:
        size = min(image.width, 512), min(image.height, 512)
        key = image.info.get("transparency")
        tones = find_range(np.asarray(image.resize(size, Image.Resampling.NEAREST)), key)
        bands = (to_eight_bits(np.asarray(band), tones, key) for band in _cut(image, rows))
    elif image.width * image.height > _STREAMED_PIXELS and can_stream(image):
        return map(_make_averageable, stream_png(image, data, rows))
    else:
        return map(_make_averageable, _cut(image, rows))
    return map(_make_averageable, bands)


def _cut(image: Image.Image, rows: int) -> Iterator[Image.Image]:
    if image.height <= rows:
        yield image
        return
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(top + rows, image.height)))


def _make_averageable(band: Image.Image) -> Image.Image:
    band.load()
    grey = band.mode in ("1", "L", "LA")
    if band.has_transparency_data:
        # Premultiplied, so that the colour under transparent pixels counts for nothing.
        return band.convert("LA").convert("La") if grey else band.convert("RGBA").convert("RGBa")
    if band.mode in ("L", "RGB", "CMYK", "LAB"):
        return band
    return band.convert("L" if grey else "RGB")
