"""Names of collections and categories."""

import unicodedata

from retrieval import limits
from retrieval.errors import UserError


def storable(text: str) -> str:
    """Composed, with a space for each control character."""
    visible = "".join(" " if unicodedata.category(char) in ("Cc", "Cs") else char for char in text)
    return unicodedata.normalize("NFC", visible)


def tidy(name: str) -> str:
    """The name as it is shown: on one line, with single spaces."""
    return " ".join(storable(name).split())


def key(name: str) -> str:
    """Equal for names that differ only in case, spacing or Unicode form."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", tidy(name)).casefold())


def checked(name: str, kind: str) -> str:
    name = tidy(name)
    if not name:
        raise UserError(f"A {kind} needs a name.")
    if len(name) > limits.TITLE_LENGTH:
        raise UserError(f"A {kind}'s name can have {limits.TITLE_LENGTH} characters, not {len(name):,}.")
    return name
