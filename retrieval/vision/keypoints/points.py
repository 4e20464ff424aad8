"""A picture's keypoints, and the bytes that store them."""

import struct
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..picture import Floats, Pixels
from ..regions import Box
from .codes import MIRROR, Codes, mirror_words

# Raise it whenever extraction, the codebook or the layout changes.
VERSION = 2

HEADER = struct.Struct("<HHI")
# Place in 65,535ths of the width and height, diameter in STEPS_PER_OCTAVE, angle in 256ths of a turn.
POINT = np.dtype([("place", "<u2", 2), ("size", "u1"), ("angle", "u1"), ("word", "<u2"), ("code", "<u8", 2)])
LAST_PLACE = 2**16 - 1
STEPS_PER_OCTAVE = 24
WHOLE = Box(0, 0, 1, 1)


@dataclass(frozen=True, eq=False)
class Keypoints:
    """Points of type POINT, the most useful first, found at `width` by `height` pixels.

    `miniature` is the grey picture squeezed into a small square. `box` is the part of the picture that
    the points stand for; places are always those in the whole picture.
    """

    width: int
    height: int
    points: NDArray[np.void]
    miniature: Pixels
    box: Box = WHOLE

    def __len__(self) -> int:
        return len(self.points)

    def to_bytes(self) -> bytes:
        header = HEADER.pack(self.width, self.height, len(self.miniature))
        return header + self.miniature.tobytes() + self.points.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> "Keypoints":
        width, height, side = HEADER.unpack_from(data)
        miniature = np.frombuffer(data, np.uint8, side**2, HEADER.size).reshape(side, side)
        return cls(width, height, np.frombuffer(data, POINT, offset=HEADER.size + side**2), miniature)

    def within(self, box: Box) -> "Keypoints":
        """The points in a box, as a query for that part."""
        inside = ((self.places >= box[:2]) & (self.places <= box[2:])).all(axis=1)
        return replace(self, points=self.points[inside], box=box)

    @cached_property
    def mirrored(self) -> "Keypoints":
        """The same points in the same order, in the picture flipped left to right."""
        points = self.points.copy()
        points["place"][:, 0] = LAST_PLACE - points["place"][:, 0]
        points["angle"] = 128 - points["angle"]
        points["word"] = mirror_words(points["word"])
        points["code"] ^= MIRROR
        left, top, right, bottom = self.box
        box = Box(1 - right, top, 1 - left, bottom)
        return replace(self, points=points, miniature=self.miniature[:, ::-1].copy(), box=box)

    @cached_property
    def corners(self) -> Floats:
        """The box's corners in pixels."""
        left, top, right, bottom = self.box
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        return (corners * (self.width, self.height)).astype(np.float32)

    @cached_property
    def places(self) -> Floats:
        """x and y in fractions of the picture, from its top left corner."""
        return self.points["place"] / np.float32(LAST_PLACE)

    @cached_property
    def pixels(self) -> Floats:
        return self.places * np.array([self.width, self.height], np.float32)

    @cached_property
    def sizes(self) -> Floats:
        """Diameters in pixels."""
        return np.exp2(self.points["size"] / np.float32(STEPS_PER_OCTAVE))

    @cached_property
    def angles(self) -> Floats:
        """Radians, clockwise from the right."""
        return self.points["angle"] * np.float32(2 * np.pi / 256)

    @cached_property
    def arrows(self) -> NDArray[np.complex64]:
        """Size and angle as one number, so that the quotient of two is a scaling and a turn."""
        return (self.sizes * np.exp(1j * self.angles)).astype(np.complex64)

    @cached_property
    def spots(self) -> NDArray[np.int32]:
        """Equal for points that lie in the same square of two pixels."""
        x, y = (self.pixels / 2).astype(np.int32).T
        return y * self.width + x

    @cached_property
    def codes(self) -> Codes:
        return np.ascontiguousarray(self.points["code"])
