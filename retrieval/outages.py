"""When the database or the storage is away: what users are told, and how commands wait."""

import errno
import logging
import time
from collections.abc import Callable
from typing import TypeVar

from django.db import InterfaceError, OperationalError, close_old_connections, connection

logger = logging.getLogger(__name__)

# What a storage or a database that is away raises.
OUTAGES = (OSError, OperationalError, InterfaceError)

T = TypeVar("T")

WAIT_SECONDS = 300
PAUSE_SECONDS = 3.1  # Just over `leases.RETRY_DELAY`, so that the next try finds the failed rows.


class StorageAwayError(OSError):
    """The bucket's server does not answer, or is failing."""


def describe_outage(error: Exception) -> str:
    """Logs the cause, which may name paths and hosts, and returns a line that names none."""
    logger.warning("A request failed: %s: %s", type(error).__name__, first_line(error))
    if getattr(error, "errno", None) == errno.ENOSPC or "disk is full" in str(error):
        return "The server's disk is full. Nothing that was stored is lost."
    part = "file storage" if isinstance(error, OSError) else "database"
    return f"The {part} cannot be reached just now. Nothing that was stored is lost."


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def retry_during_outage(action: Callable[[], T], pause: Callable[[float], object] = time.sleep) -> T:
    """Tries an action that is safe to repeat until a server is back, or for WAIT_SECONDS.

    `pause` waits between tries, and can end them by returning true.
    """
    deadline = None
    while True:
        try:
            return action()
        except (StorageAwayError, OperationalError, InterfaceError) as error:
            # SQLite has no server to wait for, and a broken transaction cannot go on.
            hopeless = connection.vendor == "sqlite" and not isinstance(error, StorageAwayError)
            if hopeless or connection.in_atomic_block:
                raise
            if deadline is None:
                deadline = time.monotonic() + WAIT_SECONDS
                logger.warning("Waiting up to %d s for a server: %s", WAIT_SECONDS, first_line(error))
            if time.monotonic() > deadline or pause(PAUSE_SECONDS):
                raise
        close_old_connections()
