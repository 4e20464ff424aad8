"""A JPEG's structure: what it costs to decode, and whether one that lacks its end marker is whole."""

import io
import re
import struct
from dataclasses import dataclass, field

from PIL.JpegImagePlugin import JpegImageFile

from retrieval import limits
from retrieval.errors import UnreadablePictureError

from .directories import Directories

SIGNATURE = b"\xff\xd8\xff"
# Bytes decoded in one call. After each, a thread has to win the interpreter's lock back.
BLOCK = 1 << 23

_MARKER = re.compile(rb"\xff[^\0\x01\xd0-\xd8\xff]")
_END, _SCAN, _APP0, _APP1 = 0xD9, 0xDA, 0xE0, 0xE1
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_PROGRESSIVE = {0xC2, 0xC6, 0xCA, 0xCE}
# Huffman-coded frames, their tables, metadata and comments.
_USUAL = {0xC0, 0xC1, 0xC2, 0xC4, _SCAN, 0xDB, 0xDD, *range(0xE0, 0xF0), 0xFE}
_MOST_SEGMENTS = 20_000
_TABLE_BYTES = 2_200  # All the tables of one kind that a decoder can hold.
# Stands in for missing data, also after whichever restart marker is due.
_FILLER = b"".join(bytes(range(7, 255, 3)) * 4 + bytes((0xFF, 0xD0 + number % 8)) for number in range(9))


@dataclass
class Structure:
    width: int = 0
    height: int = 0
    # Each component's samples in one unit of the picture.
    sampling: list[int] = field(default_factory=list)
    scans: int = 0
    in_one_scan: bool = False
    # Of the 64 coefficients of each component, how many the scans give to their last bit.
    finished: int = 0
    last_scan: int = 0
    usual: bool = True

    @property
    def held_bytes(self) -> int:
        """Memory for coefficients. With several scans the decoder holds all, whatever size is asked for."""
        if self.in_one_scan or not any(self.sampling):
            return 0
        return 2 * self.width * self.height * sum(self.sampling) // max(self.sampling)


def read_structure(data: bytes) -> Structure:
    """Parses a JPEG's markers. Refuses too many scans: each is a pass over the whole picture."""
    found, position, progressive, exif_seen = Structure(), 2, False, False
    for _ in range(_MOST_SEGMENTS):
        marker = None if found.in_one_scan else _MARKER.search(data, position)
        if not marker or (kind := marker[0][1]) == _END:
            return found
        start = marker.end() + 2
        body = data[start : marker.end() + int.from_bytes(data[marker.end() : start])]
        found.usual &= kind in _USUAL and (found.scans > 0 or marker.start() == position)
        found.usual &= kind >= _APP0 or len(body) <= _TABLE_BYTES
        found.usual &= kind not in _FRAMES or not found.sampling
        position = start + len(body)
        if kind in _FRAMES and len(body) > 6 and not found.scans:
            found.height, found.width = struct.unpack_from(">HH", body, 1)
            found.sampling = [(factors >> 4) * (factors & 15) for factors in body[7::3]]
            progressive = kind in _PROGRESSIVE
        elif kind == _APP1 and body.startswith(b"Exif\0\0"):
            # Pillow joins these, and copies the data of every tag, although all may name the same bytes.
            found.usual &= not exif_seen and Directories(body[6:]).count_first_tags() in range(1, 128)
            exif_seen = True
        elif kind == _SCAN and len(body) > 3:
            first, last, bits = body[-3:] if progressive else (0, 63, 0)
            found.in_one_scan = not (progressive or found.scans) and body[0] == len(found.sampling)
            found.finished += 0 if bits & 15 else body[0] * (last - first + 1)
            found.scans, found.last_scan = found.scans + 1, position
            if found.scans > limits.JPEG_SCANS:
                raise UnreadablePictureError(f"The JPEG has more than {limits.JPEG_SCANS} scans.")
    raise UnreadablePictureError(f"The JPEG has more than {_MOST_SEGMENTS:,} segments.")


def estimate_memory(data: bytes, side: int) -> int | None:
    """The most that decoding takes, or None for a file so unusual that there is no telling."""
    found = read_structure(data)
    if not found.usual:
        return None
    # Decoding stops at the smallest of these scales that keeps the side, on the short one too.
    scale = next((n for n in (8, 4, 2) if max(found.width, found.height) >= 1.5 * n * side), 1)
    return found.held_bytes + 12 * found.width * found.height // scale**2 + 3 * len(data)


def add_end_marker(data: bytes) -> bytes | None:
    """The file with an end marker after its last scan, or None if pixels are missing too.

    The decoder makes up what a scan lacks, so a scan is whole if what comes after it changes no pixel.
    """
    found = read_structure(data)
    if not found.scans or found.finished < 64 * len(found.sampling):
        return None
    marker = _MARKER.search(data, found.last_scan)
    body, end = data[: marker.start()] if marker else data.rstrip(b"\xff"), bytes((0xFF, _END))
    return body + end if _hash_pixels(body + end) == _hash_pixels(body + _FILLER + end) else None


def _hash_pixels(data: bytes) -> int:
    with JpegImageFile(io.BytesIO(data)) as image:
        if image.width * image.height > 30_000_000:  # At an eighth, the last scans would not show.
            image.draft(None, (image.width // 4, image.height // 4))
        return hash(image.tobytes())
