"""Finding text in any case, in any script. Databases fold ASCII only, or as their locale happens to say."""

import re
from collections import defaultdict
from functools import cache
from typing import Any

from django.db import models


class ContainsCaseless(models.Lookup):
    """A case-blind `contains`. It spells out each letter's cases in a pattern for the database to match."""

    prepare_rhs = False

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, parameters = self.process_lhs(compiler, connection)
        letters = (f"[{each}]" if len(each) > 1 or each in "*?[" else each for each in map(_cases, self.rhs))
        return f"{column} GLOB %s", [*parameters, f"*{''.join(letters)}*"]

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, parameters = self.process_lhs(compiler, connection)
        # Alternatives, since a class would hold single bytes in a database whose encoding is SQL_ASCII.
        letters = (f"(?:{'|'.join(map(re.escape, each))})" for each in map(_cases, self.rhs))
        return f"{column} ~ %s", [*parameters, "".join(letters)]


def _cases(letter: str) -> str:
    return _letters_by_fold().get(_fold(letter), letter)


def _fold(letter: str) -> str:
    """The letter without its case. Turkish İ and ı go with I and i."""
    return "i" if letter in "İı" else letter.casefold()


@cache
def _letters_by_fold() -> dict[str, str]:
    letters: dict[str, str] = defaultdict(str)
    for letter in map(chr, range(0x20000)):  # No script beyond these has cases.
        if letter.lower() != letter.upper():
            letters[_fold(letter)] += letter
    return letters
