"""Pixels as files for the browser. They are made from pixels alone, so they carry no metadata."""

import io

from PIL import Image

from retrieval.vision.picture import Picture, Pixels


def encode_jpeg(picture: Picture, quality: int = 82) -> bytes:
    return _encode(picture.rgb, "JPEG", quality=quality)


def encode_png(pixels: Pixels) -> bytes:
    """Grey (height, width), RGB or RGBA pixels, without loss."""
    return _encode(pixels, "PNG", compress_level=1)


def _encode(pixels: Pixels, name: str, **options: int) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, name, **options)
    return file.getvalue()
