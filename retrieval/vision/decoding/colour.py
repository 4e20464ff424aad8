"""Any colour space to sRGB, and transparency to a background."""

import io
from functools import lru_cache
from itertools import product

import cv2
import numpy as np
from PIL import Image, ImageCms

from retrieval.vision.picture import Pixels

_BACKGROUNDS = (255, 0, 128)
_PROFILE_BYTES = 8 * 1024**2  # Several times a press profile; it bounds the cache.


def to_srgb(image: Image.Image, profile: object) -> Image.Image:
    """An L, RGB, CMYK or LAB image as RGB. A profile that is broken or does not fit is ignored."""
    usable = isinstance(profile, bytes) and len(profile) <= _PROFILE_BYTES and image.mode != "LAB"
    if usable and (transform := _build_transform(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=16)
def _build_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """A transform to sRGB, or None if the profile is of no use or changes nothing, as sRGB ones do."""
    try:
        transform = ImageCms.buildTransform(
            ImageCms.getOpenProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            ImageCms.Flags.BLACKPOINTCOMPENSATION,
        )
    except ImageCms.PyCMSError:
        return None
    colours = list(product(range(0, 256, 51), repeat=Image.getmodebands(mode)))
    chart = Image.frombytes(mode, (len(colours), 1), np.array(colours, np.uint8).tobytes())
    change = cv2.absdiff(np.asarray(transform.apply(chart)), np.asarray(chart.convert("RGB")))
    return transform if change.max() > 2 else None


def flatten(colours: Image.Image, alpha: Image.Image) -> Pixels:
    """Lays the picture on white, or on black or grey where its outline would vanish on white."""
    opacity = np.asarray(alpha)
    rim = cv2.erode(opacity, np.ones((5, 5), np.uint8)) < 128
    weights, tones = opacity[rim], np.asarray(colours)[rim].astype(np.int16)
    hidden = [int(weights[np.abs(tones - level).max(axis=1) < 32].sum()) for level in _BACKGROUNDS]
    tolerated = max(min(hidden), int(weights.sum()) // 4)
    level = next(level for level, lost in zip(_BACKGROUNDS, hidden, strict=True) if lost <= tolerated)
    return np.array(Image.composite(colours, Image.new("RGB", colours.size, (level,) * 3), alpha))
