"""A large PNG a band at a time. Pillow would hold all of it, at four bytes a pixel."""

import struct
import zlib
from collections.abc import Iterator

from PIL import Image, ImageFile

_PIECE = 16_384  # It inflates to at most a thousand times as much.


def can_stream(image: ImageFile.ImageFile) -> bool:
    """True for the PNGs whose rows Pillow keeps byte for byte: 8-bit colour, not interlaced."""
    return (
        image.format == "PNG"
        and image.mode in ("LA", "RGB", "RGBA")
        and [(tile.extents, tile.args) for tile in image.tile] == [((0, 0, *image.size), image.mode)]
        and not image.info.get("interlace")
    )


def stream_png(image: ImageFile.ImageFile, data: bytes, rows: int) -> Iterator[Image.Image]:
    """Pillow undoes each band's filters, given the row above it as an unfiltered first row."""
    stride = 1 + image.width * len(image.mode)
    above = bytes(stride)
    pending, inflated = bytearray(), _inflate(data, image.tile[0].offset - 8)
    for top in range(0, image.height, rows):
        height = min(rows, image.height - top)
        while len(pending) < height * stride:
            if (piece := next(inflated, None)) is None:
                raise EOFError("the pixels end early")
            pending += piece
        packed = zlib.compress(above + pending[: height * stride], level=0)
        del pending[: height * stride]
        band = Image.frombytes(image.mode, (image.width, 1 + height), packed, "zip", image.mode)
        band.info = image.info
        above = b"\0" + band.crop((0, height, image.width, 1 + height)).tobytes()
        yield band.crop((0, 1, image.width, 1 + height))


def _inflate(data: bytes, position: int) -> Iterator[bytes]:
    """The contents of the run of IDAT chunks that begins at `position`."""
    inflater = zlib.decompressobj()
    while data[position + 4 : position + 8] == b"IDAT":
        (length,) = struct.unpack_from(">I", data, position)
        chunk = memoryview(data)[position + 8 : position + 8 + length]
        for start in range(0, len(chunk), _PIECE):
            yield inflater.decompress(chunk[start : start + _PIECE])
        position += 12 + length
