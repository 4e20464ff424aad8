"""Keeps every reading of a picture within the limits on memory and time.

A JPEG or PNG whose structure shows that it is cheap is read in the calling thread. For any other file even
the header can cost without bound, so it goes to a helper process, which can be stopped.
"""

from collections.abc import Callable
from typing import TypeVar

from retrieval import limits
from retrieval.errors import UnreadablePictureError
from retrieval.vision.picture import WORKING_SIDE, Picture

from . import budget, helpers, jpeg, png
from .header import Header, read_header
from .raw import is_raw
from .reading import read_pixels

Result = TypeVar("Result")

_CHEAP_FILE_BYTES = 32 * limits.MB
_CHEAP_BYTES = budget.THREADS.size // 2


def probe(data: bytes) -> Header:
    """Reads the header alone, so a file that passes may still fail to decode."""
    _check_file(data)
    return _run(_estimate_memory(data, WORKING_SIDE), read_header, data)


def decode(data: bytes, side: int = WORKING_SIDE, *, allow_raw: bool = False) -> Picture:
    """The first frame: upright, opaque and in sRGB, with a long side of at most `side`.

    Any fault of the file is an UnreadablePictureError. Threads wait their turn for memory.
    With `allow_raw`, a camera RAW file that begins with a thumbnail gives that.
    """
    _check_file(data, allow_raw)
    return Picture(_run(_estimate_memory(data, side), read_pixels, data, side))


def _check_file(data: bytes, allow_raw: bool = False) -> None:
    if not data:
        raise UnreadablePictureError("The file is empty.")
    if len(data) > limits.FILE_BYTES:
        raise UnreadablePictureError(f"The file is larger than {limits.FILE_BYTES // limits.MB} MB.")
    if not allow_raw and is_raw(data):
        raise UnreadablePictureError("Camera RAW files are not supported: export a JPEG or TIFF from it.")


def _estimate_memory(data: bytes, side: int) -> int | None:
    if len(data) > _CHEAP_FILE_BYTES:
        return None
    if data.startswith(jpeg.SIGNATURE):
        return jpeg.estimate_memory(data, side)
    return png.estimate_memory(data) if data.startswith(png.SIGNATURE) else None


def _run(memory: int | None, read: Callable[..., Result], data: bytes, *arguments: int) -> Result:
    if memory is None or memory > _CHEAP_BYTES:
        return helpers.run(read, data, *arguments)
    with budget.THREADS.reserve(memory):
        return read(data, *arguments)
