"""Views of the database that stand still, and hold up no writer."""

import os
import shutil
import sqlite3
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import DEFAULT_DB_ALIAS, connections

from retrieval.storage import data_folder


@contextmanager
def open_snapshot() -> Iterator[str]:
    """Yields a snapshot's alias for `QuerySet.using`. Not `atomic`, which on SQLite takes the write lock."""
    alias = f"frozen_{uuid.uuid4().hex}"
    connection = connections[alias] = connections.create_connection(DEFAULT_DB_ALIAS)
    mode = "DEFERRED" if connection.vendor == "sqlite" else "ISOLATION LEVEL REPEATABLE READ READ ONLY"
    try:
        with connection.cursor() as cursor:
            cursor.execute(f"BEGIN {mode}")
        yield alias
    finally:
        connection.close()
        del connections[alias]


@contextmanager
def copy_if_read_only(scratch: Path) -> Iterator[None]:
    """Has this process use a copy, in `scratch`, of an SQLite file that it cannot write to.

    Only a copy can take in what its log still holds, and be migrated.
    """
    file = data_folder.database_file()
    if not file or not file.is_file() or (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)):
        yield
        return
    with tempfile.TemporaryDirectory(prefix=".cbir-database-", dir=scratch) as folder:
        copy, connection = Path(folder) / file.name, connections[DEFAULT_DB_ALIAS]
        _copy_database(file.resolve(), copy)
        connection.settings_dict["NAME"] = copy
        try:
            yield
        finally:
            connection.close()


def _copy_database(file: Path, copy: Path) -> None:
    if Path(f"{file}-shm").exists():  # A server may be writing to it, with rights that we lack.
        try:
            with (
                closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as source,
                closing(sqlite3.connect(copy)) as target,
            ):
                source.backup(target)
        except sqlite3.Error as error:
            raise OSError(f"{file} cannot be copied: {error}.") from error
    else:
        for ending in filter(lambda ending: Path(f"{file}{ending}").exists(), ("", "-wal")):
            shutil.copyfile(f"{file}{ending}", f"{copy}{ending}")
