"""Finding the picture that each row of a label file means."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from retrieval import limits
from retrieval.files.names import clean_name

from .columns import PICTURE_EXTENSION
from .sheet import LabelRow

Keys = Callable[[str], list[str]]


@dataclass(frozen=True)
class Problem:
    line: int
    name: str
    reason: str


@dataclass(frozen=True)
class Matches:
    """The category of each picture's id, and the rows that were not used."""

    categories: dict[int, str]
    problems: list[Problem]


def match_rows(rows: Iterable[LabelRow], pictures: Iterable[tuple[int, str, str]]) -> Matches:
    """Matches rows to (id, name, sha256) pictures, each by the strictest rule that finds any.

    Of rows that disagree about a picture, the one that names it most exactly counts; if they are level, none.
    """
    index = _Index(list(pictures))
    claims: dict[int, list[tuple[int, LabelRow]]] = defaultdict(list)
    problems = []
    for row in rows:
        looseness, ids = index.find(row)
        if len(ids) == 1:
            claims[ids[0]].append((looseness, row))
        else:
            reason = f"{len(ids):,} pictures match this name." if ids else "No picture has this name."
            problems.append(Problem(row.line, row.name, reason))

    categories = {}
    for picture, claimed in claims.items():
        strictest, first = min(claimed, key=lambda claim: claim[0])
        rivals = [
            (looseness, row) for looseness, row in claimed if _fold(row.category) != _fold(first.category)
        ]
        level = next((row for looseness, row in rivals if looseness == strictest), None)
        contradicted = [(row, first) for _, row in rivals]
        if level:
            contradicted += [
                (row, level) for _, row in claimed if _fold(row.category) == _fold(first.category)
            ]
        else:
            categories[picture] = first.category
        for row, other in contradicted:
            problems.append(
                Problem(row.line, row.name, f"Line {other.line} gives this picture another category.")
            )
    return Matches(categories, sorted(problems, key=lambda problem: problem.line))


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold()).strip()


def _exact(name: str) -> list[str]:
    return [name]


def _cleaned(name: str) -> list[str]:
    return [clean_name(name)]


def _whole(name: str) -> list[str]:
    return [_fold(clean_name(name))]


def _tails(name: str) -> list[str]:
    """a/b/c.jpg, b/c.jpg and c.jpg."""
    parts = _whole(name)[0][-2 * limits.NAME_LENGTH :].split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _whole_stem(name: str) -> list[str]:
    return _whole(PICTURE_EXTENSION.sub("", name))


def _tail_stems(name: str) -> list[str]:
    return _tails(PICTURE_EXTENSION.sub("", name))


# The keys of a row's name and of a picture's, of which one must be shared; strictest first.
_RULES: list[tuple[Keys, Keys]] = [
    (_exact, _exact),
    (_cleaned, _exact),
    (_whole, _whole),
    (_whole, _tails),
    (_tails, _whole),
    (_whole_stem, _whole_stem),
    (_whole_stem, _tail_stems),
    (_tail_stems, _whole_stem),
]


class _Index:
    """Pictures by each kind of key. A table is built when a row first needs it."""

    def __init__(self, pictures: list[tuple[int, str, str]]) -> None:
        self._pictures = pictures
        self._tables: dict[tuple[Keys, bool], dict[tuple[str, str], list[int]]] = {}

    def find(self, row: LabelRow) -> tuple[int, list[int]]:
        """How loose a rule it took, and the pictures that the rule found."""
        found = ((looseness, ids) for looseness, ids in self._look_up(row) if ids and row.name)
        return next(found, (0, []))

    def _look_up(self, row: LabelRow) -> Iterator[tuple[int, list[int] | None]]:
        for rule, (row_keys, picture_keys) in enumerate(_RULES):
            for key in row_keys(row.name):
                if row.sha256:
                    yield 2 * rule, self._table(picture_keys, hashed=True).get((key, row.sha256))
                yield 2 * rule + 1, self._table(picture_keys, hashed=False).get((key, ""))

    def _table(self, keys: Keys, hashed: bool) -> dict[tuple[str, str], list[int]]:
        if (keys, hashed) not in self._tables:
            table = self._tables[keys, hashed] = defaultdict(list)
            for picture, name, sha256 in self._pictures:
                for key in keys(name):
                    table[key, sha256 if hashed else ""].append(picture)
        return self._tables[keys, hashed]
