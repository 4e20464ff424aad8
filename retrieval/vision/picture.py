"""A decoded picture, and the views of it that several descriptors share."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]

WORKING_SIDE = 384


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright, opaque sRGB pixels of shape (height, width, 3), as `decoding.decode` gives them.

    For descriptors the long side is at most WORKING_SIDE; smaller pictures are not enlarged.
    """

    rgb: Pixels

    @cached_property
    def grey(self) -> Pixels:
        """0.299 R + 0.587 G + 0.114 B."""
        return np.asarray(cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY), np.uint8)
