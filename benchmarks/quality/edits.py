"""Queries made by editing a stored picture."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path

from numpy.random import Generator
from PIL import Image, ImageEnhance

Edit = Callable[[Path, Generator], bytes]


def quarter(path: Path, rng: Generator) -> bytes:
    """Half the width and half the height, from anywhere in the picture."""
    return _jpeg(_crop(path, 0.5, rng), 95)


def near_copy(path: Path, rng: Generator) -> bytes:
    """Trimmed by up to a tenth, shrunk, brightened and recompressed."""
    picture = _crop(path, rng.uniform(0.9, 1), rng)
    scale = rng.uniform(0.6, 1)
    picture = picture.resize((round(picture.width * scale), round(picture.height * scale)))
    return _jpeg(ImageEnhance.Brightness(picture).enhance(rng.uniform(1, 1.15)), 70)


def _crop(path: Path, share: float, rng: Generator) -> Image.Image:
    picture = Image.open(path).convert("RGB")
    left, top = rng.uniform(0, 1 - share, 2) * picture.size
    return picture.crop((left, top, left + share * picture.width, top + share * picture.height))


def _jpeg(picture: Image.Image, quality: int) -> bytes:
    data = BytesIO()
    picture.save(data, "JPEG", quality=quality)
    return data.getvalue()
