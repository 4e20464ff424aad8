"""Reading and writing the rows of a label file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from retrieval.errors import UserError
from retrieval.files.tables import read_csv, write_csv

from .columns import cell, find_layout, is_expected

_SAMPLE_ROWS = 1_000


@dataclass(frozen=True, slots=True)
class LabelRow:
    """An empty category means unlabelled. Only our own export gives `sha256`."""

    line: int
    name: str
    category: str
    sha256: str = ""


def read_labels(data: bytes) -> list[LabelRow]:
    """The rows of a CSV file, however it was saved; UserError where its columns are in doubt."""
    rows = read_csv(data, is_expected)
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        raise UserError("The CSV file is empty.")
    layout = find_layout(sample)
    header = sample[layout.start - 1].cells if layout.start else None
    labels = []
    for row in chain(sample[layout.start :], rows):
        if header and any(row.cells[len(header) :]):
            raise UserError(
                f"Line {row.line} has more cells than the header: put quotation marks around"
                " names and categories that hold a comma or semicolon."
            )
        if row.cells != header:  # Files that were joined repeat it.
            name, category, sha256 = (cell(row, i) for i in (layout.name, layout.category, layout.sha256))
            labels.append(LabelRow(row.line, name, category, sha256.lower()))
    return labels


def write_labels(rows: Iterable[tuple[str, str, str]]) -> Iterator[str]:
    """(name, category, sha256) rows as lines of CSV that `read_labels` reads back the same."""
    return write_csv(("name", "category", "sha256"), rows)
