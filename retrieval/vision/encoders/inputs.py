"""Pictures and words as the networks take them."""

import math
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ..picture import Floats, Pixels
from .runtime import Feed

PATCH = 14
PATCHES = 196
CROP = 0.85
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]
TEXT_TOKENS = 64


class Dinov2Inputs:
    """The middle of a picture, on a grid of about PATCHES patches that follows its shape."""

    def __init__(self, trained_positions: Floats) -> None:
        self._planes = np.ascontiguousarray(trained_positions.transpose(2, 0, 1))
        self.positions = cache(self._positions)

    def __call__(self, rgb: Pixels) -> Feed:
        height, width = rgb.shape[:2]
        rows, columns = choose_grid(height, width)
        left, top = width * (1 - CROP) / 2, height * (1 - CROP) / 2
        box = (left, top, width - left, height - top)
        resized = Image.fromarray(rgb).resize((columns * PATCH, rows * PATCH), Image.Resampling.BICUBIC, box)
        return {"pixels": dinov2_pixels(resized), "positions": self.positions(rows, columns)}

    def _positions(self, rows: int, columns: int) -> Floats:
        # OpenCV's bicubic kernel is PyTorch's, which the makers use.
        planes = [
            cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_CUBIC).ravel()
            for plane in self._planes
        ]
        return np.stack(planes, axis=1, dtype=np.float32)


def choose_grid(height: int, width: int) -> tuple[int, int]:
    """The rows and columns of patches into which DINOv2 divides a picture."""
    rows = round(math.sqrt(PATCHES * min(max(height / width, 1 / 3), 3)))
    return rows, round(PATCHES / rows)


def dinov2_pixels(image: Image.Image) -> Floats:
    """An RGB image as DINOv2's (1, 3, height, width) tensor."""
    return np.divide(_planes(image) / 255 - IMAGENET_MEAN, IMAGENET_DEVIATION, dtype=np.float32)


def siglip_image_feed(rgb: Pixels) -> Feed:
    """The whole picture squashed to a square, as in SigLIP's training."""
    return {"pixels": _planes(Image.fromarray(rgb).resize((224, 224), Image.Resampling.BILINEAR)) / 127.5 - 1}


class TextInputs:
    """Words in lower case, cut or padded to TEXT_TOKENS tokens, as rows of a table that stays on disk."""

    def __init__(self, tokenizer: Path, table: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.enable_truncation(TEXT_TOKENS)
        self._tokenizer.enable_padding(length=TEXT_TOKENS, pad_token="<pad>")
        self._table = np.load(table, mmap_mode="r")

    def __call__(self, text: str) -> Feed:
        # A command line can hold lone surrogates, which the tokenizer refuses.
        ids = self._tokenizer.encode(text.lower().encode(errors="replace").decode()).ids
        return {"tokens": np.asarray(self._table[ids], np.float32)[None]}


def _planes(image: Image.Image) -> Floats:
    return np.asarray(image).transpose(2, 0, 1)[None].astype(np.float32, order="C")
