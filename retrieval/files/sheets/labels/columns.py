"""Where the names and the categories are in a sheet that someone else laid out."""

import re
from dataclasses import dataclass

from retrieval.errors import UserError

from ...folders.names import clean_name, is_tail
from ...questions import Choice, QuestionError, shorten, show_sample
from ..tables import Row

PICTURE_EXTENSION = re.compile(r"\.(jpe?g|jpe|jfif|mpo|a?png|webp|gif|bmp|tiff?|hei[cf]|hif|avif)\Z", re.I)

# Headings, in lower case and without spaces or punctuation.
_NAME = re.compile(
    "(image|img|picture|photo)?(file)?(name|path|id)?|(relative|full)path|datei(name)?|bild|pfad|(nomdu|nomde)?fichier|nom"
    "|(nombrede|nombredel)?archivo|nombre|imagen|arquivo|imagem|nome(file)?|immagine|foto|bestand(snaam)?|plik|soubor"
    "|(имя)?файла?|ファイル名?|画像|文件名?|图片|파일명?"
)
_CATEGORY = re.compile(
    "(category|categories|class|labels?)(name)?|kategori[ea]?|klasse|cat[eé]gorie|categor[ií]a|class?e"
    "|[eé]tiquette|etiqueta|категория|класс|カテゴリー?|分類|ラベル|类别|分类|标签|카테고리|분류"
)
# These mark a row as the header, but may head something else than the categories.
_OTHER = re.compile("(tag|group|target|split|species|type)(name)?")
_TITLE_ROWS = 20
_OFFERED_COLUMNS = 30


@dataclass(frozen=True)
class Layout:
    """The index of the first row of labels, the header if there is one, and the index of each column."""

    start: int
    header: list[str]
    name: int
    category: int
    sha256: int | None


@dataclass(frozen=True, eq=False)
class _Column:
    index: int
    heading: str
    values: list[str]

    @property
    def counts_rows(self) -> bool:
        """Whether it is the row numbers that many programs put first."""
        first = 0 if self.values[:1] == ["0"] else 1
        return self.index == 0 and self.values == [str(first + n) for n in range(len(self.values))]


def cell(row: Row, column: int | None) -> str:
    return row.cells[column] if column is not None and column < len(row.cells) else ""


def is_expected(text: str) -> bool:
    """Whether a cell is a picture's name or a heading that we know."""
    return bool(PICTURE_EXTENSION.search(text)) or any(
        _is_heading(text, words) for words in (_NAME, _CATEGORY, _OTHER)
    )


def find_layout(rows: list[Row], name_column: str = "", category_column: str = "") -> Layout:
    """Finds the columns of names and categories. One that is neither given nor beyond doubt is asked for."""
    start = _find_start(rows)
    named = {_fold(text) for text in (name_column, category_column) if not text.isdecimal()} - {""}
    headers = (i for i, row in enumerate(rows[:_TITLE_ROWS]) if named and named <= set(map(_fold, row.cells)))
    start = max(start, next(headers, -1) + 1)
    width = min(max(len(row.cells) for row in rows[max(0, start - 1) :]), 1_000)
    if width < 2:
        raise UserError(
            "The CSV file has one column: it needs pictures' names and their categories,"
            " with a comma, a semicolon or a tab between them."
        )
    # One cell by itself is a title.
    header = rows[start - 1] if start and len(rows[start - 1].cells) > 1 else Row(0, [])
    columns = [
        _Column(i, cell(header, i), [text for row in rows[start:] if (text := cell(row, i))])
        for i in range(width)
    ]
    sha256 = next((column for column in columns if _fold(column.heading) == "sha256"), None)
    columns = [column for column in columns if column is not sha256 and (column.heading or column.values)]
    name, category = (_find_given(columns, given) for given in (name_column, category_column))
    if not name:
        found = _find_names([column for column in columns if column is not category], ours=bool(sha256))
        name = _choose(found, columns, "name_column", "the pictures' names")
    columns.remove(name)
    if category is name:
        raise UserError("The names and the categories cannot be in the same column.")
    category = category or _choose(_find_categories(columns), columns, "category_column", "the categories")
    return Layout(start, header.cells, name.index, category.index, sha256.index if sha256 else None)


def _find_start(rows: list[Row]) -> int:
    """Where labels begin: under a known header, else at the first picture's name, else under any titles."""
    wide = {i: row.cells for i, row in enumerate(rows[:_TITLE_ROWS]) if sum(map(bool, row.cells)) > 1}
    first = next((i for i, cells in wide.items() if any(map(PICTURE_EXTENSION.search, cells))), None)
    above = [i for i in wide if first is None or i < first]
    known = {i: sum(map(is_expected, wide[i])) for i in above if not any(map(str.isdigit, wide[i]))}
    best = max(known, key=known.__getitem__, default=None)
    # One known word is a header only at the top: further down it may be a category, such as "photo".
    if best is not None and (known[best] > 1 or (known[best] and first is None and best == above[0])):
        return best + 1
    start = min(wide, default=0) if first is None else first
    # Rows without a category, or whose name is a bare number, are labels too.
    while start and any(text.isdigit() or PICTURE_EXTENSION.search(text) for text in rows[start - 1].cells):
        start -= 1
    return start


def _find_given(columns: list[_Column], given: str) -> _Column | None:
    """The column with this number, counted from 1, or else with this heading."""
    if not given:
        return None
    found = [column for column in columns if str(column.index + 1) == given] or [
        column for column in columns if column.heading.casefold() == given.strip().casefold()
    ]
    if len(found) != 1:
        known = ", ".join(
            f"{column.index + 1} {shorten(column.heading, 40)}".strip()
            for column in columns[:_OFFERED_COLUMNS]
        )
        raise UserError(f"{given[:40]!r} does not name one column. The columns are: {known}.")
    return found[0]


def _find_names(columns: list[_Column], ours: bool) -> list[_Column]:
    """The columns that could hold the names. `ours` is for a sheet that we exported."""
    headed = [column for column in columns if _is_heading(column.heading, _NAME)]
    pictures = [
        column
        for column in columns
        if 2 * sum(bool(PICTURE_EXTENSION.search(text)) for text in column.values) > len(column.values)
        and not _is_heading(column.heading, _CATEGORY)
    ]
    if pictures and not (ours and headed):
        found = [column for column in pictures if column in headed] or pictures
        # Of a file name and its path, the path says more.
        longest = max(found, key=lambda column: sum(map(len, column.values)))
        return [column for column in found if column is longest or not _holds_tails(column, longest)]
    others = [column for column in columns if column.values and not _is_heading(column.heading, _CATEGORY)]
    if found := [column for column in headed if _fold(column.heading) != "id"]:
        return found
    if headed:  # An id may be a database's own, beside the real names.
        return [
            column
            for column in others
            if column in headed
            or (len(set(column.values)) == len(headed[0].values) and " " not in "".join(column.values))
        ]
    return others[:1] if len(columns) <= 2 else others


def _holds_tails(column: _Column, paths: _Column) -> bool:
    pairs = zip(column.values, paths.values, strict=False)
    return all(is_tail(clean_name(name), clean_name(path)) for name, path in pairs)


def _find_categories(columns: list[_Column]) -> list[_Column]:
    """The columns that could hold the categories. What their cells look like proves nothing."""
    headed = [column for column in columns if _is_heading(column.heading, _CATEGORY)]
    if not any(column.values for column in headed):  # An empty column would remove every label.
        headed = []
    return (
        [column for column in headed if _fold(column.heading) == "category"]
        or headed
        or [column for column in columns if not column.counts_rows]
        or columns
    )


def _choose(found: list[_Column], columns: list[_Column], option: str, what: str) -> _Column:
    """The only column that was found. Else asks, offering the likely ones first."""
    if len(found) == 1:
        return found[0]
    if not columns:
        raise UserError(f"No column holds {what}.")
    choices = []
    for column in sorted(columns, key=lambda column: column not in found)[:_OFFERED_COLUMNS]:
        heading = f"{shorten(column.heading, 40)}: " if column.heading else ""
        number = str(column.index + 1)
        choices.append(Choice(number, f"Column {number}", heading + show_sample(column.values)))
    raise QuestionError(f"Which column holds {what}?", option, choices)


def _is_heading(text: str, words: re.Pattern[str]) -> bool:
    return bool((folded := _fold(text)) and words.fullmatch(folded))


def _fold(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
