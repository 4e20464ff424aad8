"""Errors whose message is written for the user. Every entry point shows them as one line."""


class UserError(Exception):
    """Something that the user can put right."""


class NotFoundError(UserError):
    """A collection, picture or job that does not exist."""


class UnreadablePictureError(UserError):
    """A file that cannot be decoded. The message gives the cause; the caller adds the file's name."""


class ModelUnavailableError(UserError):
    """A model that cannot be had just now, as when there is no network."""
