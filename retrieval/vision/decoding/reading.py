"""From a file's bytes to its pixels."""

from contextlib import suppress

import numpy as np
from PIL import Image, ImageFile

from retrieval.errors import UnreadablePictureError
from retrieval.vision.picture import Pixels

from . import cicp, jpeg
from .bands import read_bands
from .colour import flatten, to_srgb
from .header import opened, orientation

# Of a very wide picture fewer rows are averaged at once, so that they hold no more pixels than this.
_AVERAGED_PIXELS = 8_000_000

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def read_jpeg(data: bytes, side: int) -> Pixels:
    """Decodes a JPEG, even one that lacks its end marker, which costs far more to make sure of."""
    try:
        return read_pixels(data, side)
    except UnreadablePictureError:
        with suppress(OSError, SyntaxError, MemoryError):
            if whole := jpeg.add_end_marker(data):
                return read_pixels(whole, side)
        raise


def read_pixels(data: bytes, side: int) -> Pixels:
    with opened(data) as (image, data):
        turn = _TURNS.get(orientation(image))
        profile, tags = image.info.get("icc_profile"), cicp.read_tags(image, data)
        small, alpha = _shrink(image, data, side), None
        image.close()
        if turn is not None:
            small = small.transpose(turn)
        if small.mode in ("La", "RGBa"):
            small = small.convert(small.mode.upper())
            small, alpha = small.convert(small.mode[:-1]), small.getchannel("A")
        colours = cicp.convert(small, tags) if tags else to_srgb(small, profile)
        return np.array(colours) if alpha is None else flatten(colours, alpha)


def _shrink(image: ImageFile.ImageFile, data: bytes, side: int) -> Image.Image:
    """Averages blocks of pixels down to about twice the size wanted, then resamples."""
    scale = min(1, side / max(image.size))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    drafted = image.draft(None, size) if image.format == "JPEG" else None
    if drafted:
        image.decodermaxblock = jpeg.BLOCK
    width, height = drafted[1][2:] if drafted else image.size
    factor = max(1, max(image.size) // (2 * side))
    rows = min(factor, _AVERAGED_PIXELS // image.width)
    bands = [band.reduce((factor, rows)) for band in read_bands(image, data, rows)]
    reduced = bands[0]
    if len(bands) > 1:
        reduced = Image.new(reduced.mode, (reduced.width, sum(band.height for band in bands)))
        for number, band in enumerate(bands):
            reduced.paste(band, (0, number * bands[0].height))
    return reduced.resize(size, Image.Resampling.BICUBIC, (0, 0, width / factor, height / rows))
