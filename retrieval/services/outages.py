"""What users are told when the database or the storage is away."""

import errno
import logging

logger = logging.getLogger(__name__)


def describe_outage(error: Exception) -> str:
    """Logs the cause, which may name paths and hosts, and returns a line that names none."""
    logger.warning("A request failed: %s: %s", type(error).__name__, error)
    if getattr(error, "errno", None) == errno.ENOSPC or "disk is full" in str(error):
        return "The server's disk is full. Nothing that was stored is lost."
    part = "file storage" if isinstance(error, OSError) else "database"
    return f"The {part} cannot be reached just now. Nothing that was stored is lost."
