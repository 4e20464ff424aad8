"""Files, folders and ZIP archives as one lazy stream of named files."""

import io
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile, ZipInfo

from retrieval import limits
from retrieval.errors import UserError

from ..questions import shorten
from ..text import check_encoding
from .archives import is_archive, name_entries, open_archive, read_entry
from .clutter import is_clutter
from .names import DRIVES, UNDECODED, clean_name


@dataclass(frozen=True)
class Source:
    """One file. Call `read` before taking the next; it raises UserError with the cause."""

    name: str
    read: Callable[[], bytes]
    size: int = 0
    # The name with the chosen folder's own in front, where that is not part of it.
    long_name: str = ""
    # Its names when its path is not decoded, under which it may have been stored before.
    undecoded_names: tuple[str, ...] = ()
    # For a file of its own on this machine's disk: where it lies, and when it was last written.
    path: Path | None = None
    modified_ns: int | None = None
    # What is known of it beside its content. "category" goes before the folder that it lies in.
    metadata: Mapping[str, str] = field(default_factory=dict)

    def has_changed(self) -> bool:
        """Whether the file has been written to since it was found, as one is that is still being copied."""
        with _reading():
            return self.path is not None and self.path.stat().st_mtime_ns != self.modified_ns

    @property
    def other_names(self) -> set[str]:
        return {self.long_name, *self.undecoded_names} - {""}


def from_path(path: Path, encoding: str = "") -> Iterator[Source]:
    """A file under its base name, or what a folder or a ZIP holds under names relative to it.

    `encoding` is that of any names that are not in UTF-8.
    """
    check_encoding(encoding)
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise UserError(f"There is no file or folder {str(path)!r}.") from error
    except OSError as error:
        raise UserError(f"{str(path)!r} cannot be read: {error.strerror}.") from error
    if not path.is_dir():
        return _from_disk(path, path.name, encoding, in_folder=False)
    folder = Path(os.path.abspath(path)).name  # noqa: PTH100 - a link keeps its own name.
    found = _from_folder(path, "", encoding, path.resolve(), set())
    return (replace(each, long_name=clean_name(f"{_decode(folder, encoding)}/{each.name}")) for each in found)


def from_upload(name: str, file: BinaryIO, encoding: str = "") -> Iterator[Source]:
    """A seekable file, or what it holds if it is a ZIP. A name with a folder in it is kept as in a folder."""
    check_encoding(encoding)
    cleaned = clean_name(name)
    if not is_clutter(cleaned):
        yield from _from_file(file, name, encoding, in_folder="/" in cleaned or name.startswith("./"))


def _from_folder(folder: Path, prefix: str, encoding: str, root: Path, seen: set[Path]) -> Iterator[Source]:
    try:
        _check_name(clean_name(prefix))
        with _reading():
            children = sorted(folder.iterdir(), key=lambda child: child.name)
    except UserError as error:
        yield _failing_source(clean_name(prefix or folder.name), error)
        return
    for child in children:
        raw = f"{prefix}/{child.name}"
        if not os.path.isdir(child):  # noqa: PTH112 - Path.is_dir raises where it may not look.
            yield from _from_disk(child, raw, encoding, in_folder=True)
        elif not is_clutter(f"{clean_name(raw)}/"):
            target = child.resolve()
            leads_back = target.is_relative_to(root) or root.is_relative_to(target)
            if target not in seen and not (child.is_symlink() and leads_back):
                seen.add(target)
                yield from _from_folder(child, raw, encoding, root, seen)


def _from_disk(path: Path, raw: str, encoding: str, in_folder: bool) -> Iterator[Source]:
    if is_clutter(clean_name(raw)):
        return
    try:
        with _reading():
            if not path.is_file():  # Opening a pipe would wait for ever.
                raise UserError("This is a broken link, a pipe or a device, not a file.")
            with path.open("rb") as file:
                yield from _from_file(file, raw, encoding, in_folder, path)
    except UserError as error:
        yield _failing_source(clean_name(raw), error)


def _from_file(
    file: BinaryIO, raw: str, encoding: str, in_folder: bool, path: Path | None = None
) -> Iterator[Source]:
    file.seek(0)
    if not is_archive(raw, file.read(4)):
        source = _make_source(raw, encoding, file.seek(0, io.SEEK_END), partial(_read_file, file))
        yield replace(source, path=path, modified_ns=path.stat().st_mtime_ns) if path else source
        return
    try:
        archive = open_archive(file)
    except UserError as error:
        yield _failing_source(clean_name(raw), error)
        return
    prefix = re.sub(r"(?i)\.zip$", "", raw) if in_folder else ""
    with archive:
        entries, question = name_entries(archive.infolist(), encoding)
        if question:
            yield _failing_source(clean_name(raw), question)
        for inner, entry in sorted(entries, key=lambda pair: pair[0]):
            if not inner.endswith("\\"):
                read = partial(_read_unnested, archive, entry)
                yield _make_source(f"{prefix}/{DRIVES.sub('', inner)}", encoding, entry.file_size, read)


def _decode(raw: str, encoding: str) -> str:
    """A path from the disk, with the parts that the system could not decode read in `encoding`."""
    return "/".join(
        os.fsencode(part).decode(encoding, "surrogateescape") if encoding and UNDECODED.search(part) else part
        for part in raw.split("/")
    )


def _read_file(file: BinaryIO) -> bytes:
    with _reading():
        file.seek(0)
        return file.read()


def _read_unnested(archive: ZipFile, entry: ZipInfo) -> bytes:
    data = read_entry(archive, entry)
    if is_archive(entry.filename, data):
        raise UserError("An archive inside an archive is not opened: add it by itself.")
    return data


def _make_source(raw: str, encoding: str, size: int, read: Callable[[], bytes]) -> Source:
    name = clean_name(_decode(raw, encoding))
    try:
        _check_name(name)
        if size > limits.FILE_BYTES:
            raise UserError(f"The file is larger than {limits.FILE_BYTES // limits.MB} MB.")
    except UserError as error:
        return _failing_source(name, error)
    return Source(
        name, read, size, undecoded_names=tuple({clean_name(raw), clean_name(raw, distinct=False)} - {name})
    )


def _failing_source(name: str, error: UserError) -> Source:
    def read() -> bytes:
        raise error

    return Source(shorten(name, limits.NAME_LENGTH), read)


def _check_name(name: str) -> None:
    if len(name) > limits.NAME_LENGTH:
        raise UserError(f"The name is longer than {limits.NAME_LENGTH} characters.")
    if name.count("/") > limits.FOLDER_DEPTH:
        raise UserError(f"It lies more than {limits.FOLDER_DEPTH} folders deep.")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"It cannot be read: {error.strerror or error}.") from error
