"""The samples that Pillow has no mode for, read by OpenCV: float colour, doubles, and 12 bits kept in 16."""

from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ImageFile, TiffImagePlugin

_FLOAT = "float samples"  # In place of one of Pillow's raw modes.
_TOP_BYTE_OF_14_BITS = 63


def admit_float_tiffs() -> None:
    """Lets Pillow read the headers of these, so that they pass the same checks as every file."""
    for order, bits in product((TiffImagePlugin.II, TiffImagePlugin.MM), (32, 64)):
        for photometric, samples, extra in ((1, 1, ()), (2, 3, ()), (2, 4, (1,)), (2, 4, (2,))):
            key = order, photometric, (3,), 1, (bits,) * samples, extra
            TiffImagePlugin.OPEN_INFO.setdefault(key, ("RGB", _FLOAT))
    cv2.utils.logging.setLogLevel(
        cv2.utils.logging.LOG_LEVEL_ERROR
    )  # It warns of every tag it does not know.


def read_deep_colour(image: ImageFile.ImageFile, data: bytes) -> NDArray[Any] | None:
    """(height, width) or (height, width, 3) samples; None where Pillow's own reading will do."""
    if image.format not in ("PNG", "TIFF") or image.mode != "RGB" or not image.tile:
        return None
    layout = str(image.tile[0].args)
    floating = isinstance(image, TiffImagePlugin.TiffImageFile) and 3 in image.tag_v2.get(
        TiffImagePlugin.SAMPLEFORMAT, ()
    )
    # Of 16 bits Pillow keeps the top 8, which are all but empty if the camera filled 10, 12 or 14.
    if not floating and (";16" not in layout or np.max(image.getextrema()) > _TOP_BYTE_OF_14_BITS):
        return None
    if (
        isinstance(image, TiffImagePlugin.TiffImageFile)
        and image.tag_v2.get(TiffImagePlugin.PLANAR_CONFIGURATION) == 2
    ):
        if floating:  # OpenCV would take the planes for interleaved samples.
            raise ValueError("float colour in separate planes cannot be read")
        return None
    samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise ValueError("its samples cannot be read")
    if samples.ndim == 2:
        return samples
    colours = samples[..., 2::-1]
    if floating and samples.shape[2] == 4:
        colours[samples[..., 3] == 0] = np.nan
    return colours
