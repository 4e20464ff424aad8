"""Names of collections and categories."""

import unicodedata

from retrieval import limits
from retrieval.errors import UserError


def tidy(name: str) -> str:
    """The name as it is shown: composed, on one line, with single spaces."""
    visible = "".join(" " if unicodedata.category(char) in ("Cc", "Cs") else char for char in name)
    return unicodedata.normalize("NFC", " ".join(visible.split()))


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
