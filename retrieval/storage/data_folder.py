"""The data folder and the SQLite file: making them, keeping them private, and noticing when they move."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

from retrieval.errors import UserError

DATABASE = "cbir.sqlite3"
FOLDERS = ("originals", "thumbnails", "previews", "indexes", "partial", "restoring", "quarantine")

_pinned: dict[Path, os.stat_result] = {}


def database_file() -> Path | None:
    """The SQLite file, or None with PostgreSQL."""
    return Path(connection.settings_dict["NAME"]) if connection.vendor == "sqlite" else None


def create() -> None:
    """Makes the folder and the SQLite file if they are missing, and closes them to other users."""
    folder, database = settings.DATA_DIR, database_file()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"CBIR_DATA_DIR: cannot use {folder}: {error.strerror}.") from error
    if database and not database.exists():
        database.touch(mode=0o600)  # SQLite gives its other files the same mode.
    make_private()


def make_private() -> None:
    """Closes our files to other users, and the whole data folder if it holds nothing else."""
    folder, database = settings.DATA_DIR, database_file()
    if database and _is_public(database.resolve().parent):
        for ending in ("", "-wal", "-shm", "-journal"):
            _restrict(Path(f"{database.resolve()}{ending}"))
    if not _is_public(folder):
        return
    with suppress(OSError):
        if all(_is_ours(entry) for entry in folder.iterdir()):
            _restrict(folder)
    for name in FOLDERS:
        if _is_public(folder):
            with suppress(OSError):
                (folder / name).mkdir(mode=0o700)
        _restrict(folder / name)


def pin() -> None:
    """Remembers which folder and file this process opened, unless all that they hold can be made again."""
    database = database_file()
    for path in filter(None, (database, None if settings.S3_BUCKET else settings.DATA_DIR)):
        _pinned.setdefault(path, path.stat())


def check_unmoved() -> None:
    """Raises OSError once a pinned path leads elsewhere.

    An open database goes along with its folder, while new files would go to the old path.
    """
    for path, opened in _pinned.items():
        with suppress(FileNotFoundError):
            if os.path.samestat(opened, path.stat()):
                continue
        raise OSError(f"{path} was moved or replaced while in use. Put it back, or start cbir again.")


def _is_ours(entry: Path) -> bool:
    """Whether cbir made this entry, and its owner would not be shut out with the folder closed."""
    named = entry.name in (*FOLDERS, "migrate.lock") or entry.name.startswith(DATABASE)
    return named and entry.lstat().st_uid == entry.parent.stat().st_uid


def _is_public(path: Path) -> bool:
    """Whether everyone has some access. Rights of the group alone were given on purpose."""
    return path.exists() and bool(path.stat().st_mode & stat.S_IRWXO)


def _restrict(path: Path) -> None:
    with suppress(OSError):  # It is someone else's, or its disk is read-only or knows no modes.
        if _is_public(path):
            path.chmod(path.stat().st_mode & ~(stat.S_IRWXG | stat.S_IRWXO))
