"""Files, folders and ZIP archives as one lazy stream of named files."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile, ZipInfo

from retrieval import limits
from retrieval.errors import UserError

from .archives import is_archive, name_entries, open_archive, read_entry
from .names import clean_name, is_clutter, is_hidden_folder


@dataclass(frozen=True)
class Source:
    """One file. Call `read` before taking the next; it raises UserError with the cause."""

    name: str
    read: Callable[[], bytes]


def from_path(path: Path) -> Iterator[Source]:
    """A file under its base name, or what a folder or a ZIP holds under names relative to it."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise UserError(f"There is no file or folder {str(path)!r}.") from error
    except OSError as error:
        raise UserError(f"{str(path)!r} cannot be read: {error.strerror}.") from error
    if path.is_dir():
        return _from_folder(path, "", path.resolve(), set())
    return _from_disk(path, clean_name(path.name), in_folder=False)


def from_upload(name: str, file: BinaryIO) -> Iterator[Source]:
    """A seekable file, or what it holds if it is a ZIP. A name with a folder in it is kept as in a folder."""
    cleaned = clean_name(name)
    return (
        iter(())
        if is_clutter(cleaned)
        else _from_file(file, cleaned, in_folder="/" in cleaned or name.startswith("./"))
    )


def _from_folder(folder: Path, prefix: str, root: Path, seen: set[Path]) -> Iterator[Source]:
    try:
        _check_name(prefix)
        with _reading():
            children = sorted(folder.iterdir(), key=lambda child: child.name)
    except UserError as error:
        yield _refuse(clean_name(prefix or folder.name), error)
        return
    for child in children:
        name = clean_name(f"{prefix}/{child.name}")
        if not os.path.isdir(child):  # noqa: PTH112 - Path.is_dir raises where it may not look.
            yield from _from_disk(child, name, in_folder=True)
        elif not is_hidden_folder(child.name):
            target = child.resolve()
            leads_back = target.is_relative_to(root) or root.is_relative_to(target)
            if target not in seen and not (child.is_symlink() and leads_back):
                seen.add(target)
                yield from _from_folder(child, name, root, seen)


def _from_disk(path: Path, name: str, in_folder: bool) -> Iterator[Source]:
    if is_clutter(name):
        return
    try:
        with _reading():
            if not path.is_file():  # Opening a pipe would wait for ever.
                raise UserError("This is a broken link, a pipe or a device, not a file.")
            with path.open("rb") as file:
                yield from _from_file(file, name, in_folder)
    except UserError as error:
        yield _refuse(name, error)


def _from_file(file: BinaryIO, name: str, in_folder: bool) -> Iterator[Source]:
    file.seek(0)
    if not is_archive(name, file.read(4)):
        yield _offer(name, file.seek(0, io.SEEK_END), partial(_read_file, file))
        return
    try:
        archive = open_archive(file)
    except UserError as error:
        yield _refuse(name, error)
        return
    prefix = re.sub(r"(?i)\.zip$", "", name) if in_folder else ""
    with archive:
        entries = archive.infolist()
        for raw, entry in sorted(zip(name_entries(entries), entries, strict=True), key=lambda pair: pair[0]):
            inner = clean_name(raw)
            if not raw.endswith(("/", "\\")) and not is_clutter(inner):
                read = partial(_read_unnested, archive, entry)
                yield _offer(clean_name(f"{prefix}/{inner}"), entry.file_size, read)


def _read_file(file: BinaryIO) -> bytes:
    with _reading():
        file.seek(0)
        return file.read()


def _read_unnested(archive: ZipFile, entry: ZipInfo) -> bytes:
    data = read_entry(archive, entry)
    if is_archive(entry.filename, data):
        raise UserError("An archive inside an archive is not opened: add it by itself.")
    return data


def _offer(name: str, size: int, read: Callable[[], bytes]) -> Source:
    try:
        _check_name(name)
        if size > limits.FILE_BYTES:
            raise UserError(f"The file is larger than {limits.FILE_BYTES // limits.MB} MB.")
    except UserError as error:
        return _refuse(name, error)
    return Source(name, read)


def _refuse(name: str, error: UserError) -> Source:
    def read() -> bytes:
        raise error

    return Source(name if len(name) <= limits.NAME_LENGTH else name[: limits.NAME_LENGTH - 1] + "…", read)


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
