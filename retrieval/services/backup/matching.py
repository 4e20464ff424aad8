"""Pairs a backup's records with the rows that they stand for here."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Record = TypeVar("Record")
Row = TypeVar("Row")


def match_records(
    records: Sequence[Record], rows: Iterable[Row], *tests: Callable[[Record, Row], bool]
) -> list[Row | None]:
    """Each record's row, or None. A row is given out once, by the earliest test that it passes."""
    free = dict(enumerate(rows))
    found: list[Row | None] = [None] * len(records)
    for test in tests:
        for place, record in enumerate(records):
            if found[place] is None:
                key = next((key for key, row in free.items() if test(record, row)), -1)
                found[place] = free.pop(key, None)
    return found
