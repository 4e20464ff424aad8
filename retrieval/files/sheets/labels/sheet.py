"""Reading and writing the rows of a label file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from retrieval.errors import UserError

from ..tables import read_csv, write_csv
from .columns import cell, find_layout, is_expected

_SAMPLE_ROWS = 1_000
# The options that answer a question about a sheet, as pages, the API and commands name them.
ANSWERS = {
    "encoding": "the sheet's encoding, such as cp1250, if it is not Unicode",
    "name_column": "the heading or number of the column of names",
    "category_column": "the heading or number of the column of categories",
    "folder": "the folder, in the rows' paths, that the pictures are from",
}


@dataclass(frozen=True, slots=True)
class LabelRow:
    """One row of a label file. An empty category means unlabelled. Only our own export gives `sha256`."""

    line: int
    name: str
    category: str
    sha256: str = ""


@dataclass(frozen=True)
class Sheet:
    """A label file, with the user's ANSWERS to whatever it leaves in doubt."""

    data: bytes
    encoding: str = ""
    name_column: str = ""
    category_column: str = ""
    folder: str = ""

    def rows(self) -> Iterator[LabelRow]:
        """Reads the file, however it was saved. Raises QuestionError where it needs an answer."""
        rows = read_csv(self.data, is_expected, self.encoding)
        sample = list(islice(rows, _SAMPLE_ROWS))
        if not sample:
            raise UserError("The CSV file is empty.")
        layout = find_layout(sample, self.name_column, self.category_column)
        width = len(layout.header) or max(len(row.cells) for row in sample)
        for row in chain(sample[layout.start :], rows):
            if any(row.cells[width:]):
                raise UserError(
                    f"Line {row.line} has more cells than those above: put quotation marks around"
                    " names and categories that hold a comma or semicolon."
                )
            if row.cells != layout.header:  # Files that were joined repeat it.
                name, category = cell(row, layout.name), cell(row, layout.category)
                yield LabelRow(row.line, name, category, cell(row, layout.sha256).lower())


def write_labels(rows: Iterable[tuple[str, str, str]]) -> Iterator[str]:
    """(name, category, sha256) rows as lines of CSV that a Sheet reads back the same."""
    return write_csv(("name", "category", "sha256"), rows)
