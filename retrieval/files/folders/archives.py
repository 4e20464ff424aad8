"""Reading ZIP archives within the limits. Nothing is ever unpacked to disk."""

import io
import struct
import zlib
from pathlib import PurePosixPath
from typing import BinaryIO, cast
from zipfile import ZIP_BZIP2, ZIP_LZMA, ZipExtFile, ZipFile, ZipInfo

from retrieval import limits
from retrieval.errors import UserError

from ..questions import QuestionError
from ..text import ZIP_CODE_PAGES, list_readings
from .clutter import is_clutter
from .names import UNDECODED, clean_name

_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_DOCUMENTS = {".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".epub", ".pages", ".numbers", ".key"}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_UNICODE_PATH_FIELD = 0x7075
_ENTRY_SIGNATURE = b"PK\x01\x02"
# The room allowed for an entry in the directory, on average.
_ENTRY_BYTES = 256


def is_archive(name: str, start: bytes) -> bool:
    """Whether a file is a ZIP, by its first four bytes. Office documents do not count."""
    return start.startswith(_SIGNATURES) and PurePosixPath(name).suffix.lower() not in _DOCUMENTS


def open_archive(file: BinaryIO) -> ZipFile:
    """Opens a ZIP of pictures, within the limits."""
    archive = open_zip(file, limits.ARCHIVE_ENTRIES)
    if sum(entry.file_size for entry in archive.infolist()) > limits.ARCHIVE_BYTES:
        raise UserError(f"The archive unpacks to more than {limits.ARCHIVE_BYTES // 1024**3} GB.")
    return archive


def open_zip(file: BinaryIO, most_entries: int) -> ZipFile:
    """Opens any ZIP, but refuses a huge directory before it is loaded."""
    guard = _DirectoryGuard(file, most_entries)
    try:
        archive = ZipFile(cast(BinaryIO, guard))
    except UserError:
        raise
    except Exception as error:  # zipfile raises half a dozen kinds for one cause.
        raise UserError("The archive is truncated or damaged.") from error
    archive.fp = file
    return archive


class _DirectoryGuard:
    """The file as zipfile sees it while opening. Counts the entries in whatever it is about to read.

    The count that an archive declares is of no use: zipfile ignores it, and loads all that it finds.
    """

    def __init__(self, file: BinaryIO, most_entries: int) -> None:
        self._file, self._most_entries = file, most_entries
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size > _ENTRY_BYTES * self._most_entries:
            raise UserError("The archive's list of entries is too large.")
        start, entries, chunk = self.tell(), 0, b""
        for offset in range(0, size, limits.MB):
            chunk = chunk[-3:] + self._file.read(min(limits.MB, size - offset))
            entries += chunk.count(_ENTRY_SIGNATURE)
            if entries > self._most_entries:
                raise UserError(f"The archive has more than {self._most_entries:,} entries.")
        self.seek(start)
        return self._file.read(size)


def read_entry(archive: ZipFile, entry: ZipInfo) -> bytes:
    """An entry's bytes, never more than its declared size: one that holds more fails its checksum."""
    if entry.flag_bits & _ENCRYPTED:
        raise UserError("The file is encrypted: unpack the archive with its password first.")
    try:
        with cast(ZipExtFile, archive.open(entry)) as stream:
            # zipfile bounds what deflate puts out, but only what these two take in.
            step = stream.MIN_READ_SIZE = 64 if entry.compress_type in (ZIP_BZIP2, ZIP_LZMA) else limits.MB
            data = io.BytesIO()
            while chunk := stream.read1(step):
                data.write(chunk)
    except NotImplementedError as error:
        raise UserError(
            "The file's compression method is not supported: unpack the archive first."
        ) from error
    except Exception as error:  # Each decompressor has errors of its own.
        raise UserError("The file is damaged in its archive.") from error
    return data.getvalue()


def name_entries(entries: list[ZipInfo], encoding: str) -> tuple[list[tuple[str, ZipInfo]], UserError | None]:
    """The entries whose names can be read, and the question to ask if there are others.

    macOS writes UTF-8 without saying so. Windows writes a code page, which only `encoding` can tell.
    """
    names = [(_find_name(entry), entry) for entry in entries if not _is_skipped(entry)]
    stated = [(name, entry) for name, entry in names if isinstance(name, str)]
    unstated = {entry: name for name, entry in names if isinstance(name, bytes)}
    raw = b"\0".join(unstated.values())
    try:
        text = raw.decode(
            encoding if encoding and UNDECODED.search(raw.decode(errors="surrogateescape")) else "utf-8"
        )
        return [*stated, *zip(text.split("\0"), unstated, strict=False)], None
    except UnicodeDecodeError as error:
        cause = (
            f"Left out: {len(unstated):,} of its files, whose names are not in {encoding or 'UTF-8'}."
            " Which encoding are they in?"
        )
        return stated, QuestionError(cause, "names_encoding", list_readings(raw, error.start, ZIP_CODE_PAGES))


def _is_skipped(entry: ZipInfo) -> bool:
    """Whether an entry is a folder or clutter, which shows in any encoding."""
    return entry.filename.endswith("/") or is_clutter(clean_name(entry.filename))


def _find_name(entry: ZipInfo) -> str | bytes:
    """Text where the name is ASCII or the archive gives it in Unicode; else its bytes."""
    if entry.flag_bits & _UTF8_NAME:
        return entry.filename
    raw = entry.orig_filename.encode("cp437").partition(b"\0")[0]
    extra = entry.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        if kind == _UNICODE_PATH_FIELD and extra[4:9] == struct.pack("<BI", 1, zlib.crc32(raw)):
            return extra[9 : 4 + size].decode(errors="replace")
        extra = extra[4 + size :]
    return raw.decode() if raw.isascii() else raw
