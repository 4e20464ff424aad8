"""Sizes, inks and smooth-edged drawing that the illustrations share."""

import numpy as np
from PIL import Image, ImageDraw

from ..picture import Picture, Pixels

WIDTH = 480
HEIGHT = 320
# Pillow draws jagged edges, so drawings are made this many times too large and then reduced.
ZOOM = 2

# Half-transparent greys show on light and dark pages alike.
RULE = (128, 128, 128, 170)
PANEL = (128, 128, 128, 36)
# One for each fuzzy cluster, told apart by colour-blind readers too.
REGION_INKS = ((40, 150, 235), (240, 160, 10), (225, 80, 160))


class Canvas:
    """A transparent sheet, `ZOOM` times the size given, with a pen."""

    def __init__(self, width: int = WIDTH, height: int = HEIGHT) -> None:
        self.image = Image.new("RGBA", (width * ZOOM, height * ZOOM))
        self.pen = ImageDraw.Draw(self.image)

    def pixels(self) -> Pixels:
        return np.asarray(self.image.reduce(ZOOM))

    def over(self, rgb: Pixels) -> Pixels:
        """The drawing laid over pixels of the size given."""
        backdrop = Image.fromarray(rgb).convert("RGBA")
        return np.asarray(Image.alpha_composite(backdrop, self.image.reduce(ZOOM)).convert("RGB"))


def fitted(picture: Picture) -> tuple[int, int]:
    """The width and height at which a picture fills as much of the sheet as it can."""
    height, width = picture.rgb.shape[:2]
    scale = min(WIDTH / width, HEIGHT / height)
    return max(2, round(width * scale)), max(2, round(height * scale))
