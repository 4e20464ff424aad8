"""One file that is read whole: a query picture or a label file, from the disk, a pipe or an upload."""

import io
from typing import BinaryIO

from retrieval import limits
from retrieval.errors import UserError


def read_picture(name: str, file: BinaryIO) -> bytes:
    return _read(name, file, limits.FILE_BYTES)


def read_sheet(name: str, file: BinaryIO) -> bytes:
    return _read(name, file, limits.CSV_BYTES)


def _read(name: str, file: BinaryIO, limit: int) -> bytes:
    if not file.seekable():
        return file.read(limit + 1)  # That one byte is enough for the parser to refuse it.
    if file.seek(0, io.SEEK_END) > limit:
        raise UserError(f"{name}: The file is larger than {limit // limits.MB} MB.")
    file.seek(0)
    return file.read()
