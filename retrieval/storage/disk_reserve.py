"""Keeps room on SQLite's disk, because signing in and deleting have to write before anything is freed.

A file beside the database holds the room while the disk has plenty, and is deleted when it has not.
"""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from retrieval.limits import MB

from . import data_folder


def adjust() -> None:
    """Gives the room up if the disk is nearly full, and takes it again once it is not."""
    if database := data_folder.database_file():
        with suppress(OSError):
            reserve, wanted = Path(f"{database}-reserve"), _reserve_size(database)
            free = shutil.disk_usage(database.parent).free
            if free < wanted:
                reserve.unlink()
            elif free > 3 * wanted:
                with reserve.open("ab") as file:  # Random, so that no file system can compress it.
                    file.write(os.urandom(max(wanted - file.tell(), 0)))


def check_room(folder: Path, size: int) -> None:
    """Raises the error of a full disk if a file of this size would take the room that the database needs."""
    database = data_folder.database_file()
    shared = database and database.exists() and database.stat().st_dev == folder.stat().st_dev
    if database and shared and shutil.disk_usage(folder).free < size + _reserve_size(database):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))


def _reserve_size(database: Path) -> int:
    """Room for one transaction: none rewrites more than the database, and those that delete are short."""
    return min(database.stat().st_size // MB + 2, 64) * MB
