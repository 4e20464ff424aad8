"""Errors whose message is written for the user. Every entry point shows them as one line."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Something that the user can put right."""


class NotFoundError(UserError):
    """A collection, picture or job that does not exist."""


class UnreadablePictureError(UserError):
    """A file that cannot be decoded. The message gives the cause; the caller adds the file's name."""


class ModelUnavailableError(UserError):
    """A model that cannot be had just now, as when there is no network."""


@contextmanager
def prefix_errors(name: str) -> Iterator[None]:
    """Puts a file's name before the cause of any UserError in the block."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{name}: {error}") from error
