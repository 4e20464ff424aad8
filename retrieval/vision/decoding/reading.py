"""From a file's bytes to a Picture."""

import threading
from contextlib import nullcontext

import numpy as np
from PIL import Image, ImageFile

from retrieval.vision.picture import WORKING_SIDE, Picture

from .bands import read_bands
from .colour import flatten, to_srgb
from .header import opened, orientation

_LARGE_PIXELS = 40_000_000
# Bytes decoded in one call. After each, a thread has to win the interpreter's lock back.
_JPEG_BLOCK = 1 << 23
_large_picture = threading.Lock()

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def decode(data: bytes, side: int = WORKING_SIDE) -> Picture:
    """The first frame: upright, opaque and in sRGB, with a long side of at most `side`.

    Raises UnreadablePictureError and nothing else. Threads take turns at very large pictures.
    """
    with opened(data) as image:
        turn = _TURNS.get(orientation(image))
        profile = image.info.get("icc_profile")
        with _large_picture if image.width * image.height > _LARGE_PIXELS else nullcontext():
            try:
                small = _shrink(image, data, side)
            finally:
                image.close()
        if turn is not None:
            small = small.transpose(turn)
        if small.mode in ("La", "RGBa"):
            small = small.convert(small.mode.upper())
            colours = to_srgb(small.convert(small.mode[:-1]), profile)
            return Picture(flatten(colours, small.getchannel("A")))
        return Picture(np.array(to_srgb(small, profile)))


def _shrink(image: ImageFile.ImageFile, data: bytes, side: int) -> Image.Image:
    """Averages blocks of pixels down to about twice the size wanted, then resamples."""
    scale = min(1, side / max(image.size))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    drafted = image.draft(None, size) if image.format in ("JPEG", "MPO") else None
    if drafted:
        image.decodermaxblock = _JPEG_BLOCK
    width, height = drafted[1][2:] if drafted else image.size
    factor = max(1, max(image.size) // (2 * side))
    bands = [band.reduce(factor) for band in read_bands(image, data, factor)]
    reduced = bands[0]
    if len(bands) > 1:
        reduced = Image.new(reduced.mode, (reduced.width, sum(band.height for band in bands)))
        for number, band in enumerate(bands):
            reduced.paste(band, (0, number * bands[0].height))
    return reduced.resize(size, Image.Resampling.BICUBIC, (0, 0, width / factor, height / factor))
