"""A view of the database that stands still, and holds up no writer."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import DEFAULT_DB_ALIAS, connections


@contextmanager
def frozen() -> Iterator[str]:
    """Yields an alias for `QuerySet.using`. Not `atomic`, which on SQLite takes the write lock."""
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
