"""Where the names and the categories are in a sheet that someone else laid out."""

import re
from dataclasses import dataclass

from retrieval.errors import UserError
from retrieval.files.tables import Row

PICTURE_EXTENSION = re.compile(r"\.(jpe?g|jpe|jfif|mpo|a?png|webp|gif|bmp|tiff?|hei[cf]|hif|avif)\Z", re.I)

# Headings, in lower case and without spaces or punctuation.
_NAME = re.compile(
    "(image|img|picture|photo)?(file)?(name|path|id)?|(relative|full)path|datei(name)?|bild|pfad|(nomdu|nomde)?fichier|nom"
    "|(nombrede|nombredel)?archivo|nombre|imagen|arquivo|imagem|nome(file)?|immagine|foto|bestand(snaam)?|plik|soubor"
    "|(имя)?файла?|ファイル名?|画像|文件名?|图片|파일명?"
)
_CATEGORY = re.compile(
    "(category|categories|class|labels?|tag|group)(name)?|kategori[ea]?|klasse|cat[eé]gorie|categor[ií]a|class?e"
    "|[eé]tiquette|etiqueta|категория|класс|カテゴリー?|分類|ラベル|类别|分类|标签|카테고리|분류"
)
_NUMBER = re.compile(r"[\d\s.,:/%+-]*")
_TITLE_ROWS = 20
_ADVICE = "head the two columns 'name' and 'category'"


@dataclass(frozen=True)
class Layout:
    """The index of the first row of labels, and of each column."""

    start: int
    name: int
    category: int
    sha256: int | None


def cell(row: Row, column: int | None) -> str:
    return row.cells[column] if column is not None and column < len(row.cells) else ""


def is_expected(text: str) -> bool:
    """Whether a cell is a picture's name or a heading that we know."""
    return bool(PICTURE_EXTENSION.search(text)) or _is_heading(text, _NAME) or _is_heading(text, _CATEGORY)


def find_layout(rows: list[Row]) -> Layout:
    """Goes by the headings where it knows them, else by what the columns hold."""
    start = _find_start(rows)
    header, body = rows[start - 1].cells if start else [], rows[start:]
    headings = [_fold(text) for text in header]
    sha256 = headings.index("sha256") if "sha256" in headings else None
    if sha256 is not None and {"name", "category"} <= set(headings):
        return Layout(start, headings.index("name"), headings.index("category"), sha256)

    width = min(max(len(row.cells) for row in rows[max(0, start - 1) :]), 1_000)
    if width < 2:
        raise UserError("The CSV file has one column: it needs pictures' names and their categories.")
    values = {i: [text for row in body if (text := cell(row, i))] for i in range(width) if i != sha256}
    name = _find_name_column(headings, values)
    del values[name]
    return Layout(start, name, _find_category_column(headings, values), sha256)


def _find_start(rows: list[Row]) -> int:
    """Labels begin under a known header, else at the first picture's name, else under any titles."""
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


def _find_name_column(headings: list[str], values: dict[int, list[str]]) -> int:
    pictures = {i: [text for text in texts if PICTURE_EXTENSION.search(text)] for i, texts in values.items()}
    by_content = [i for i in values if 2 * len(pictures[i]) > len(values[i])]
    by_heading = [i for i, text in enumerate(headings) if _is_heading(text, _NAME)]
    found = [i for i in by_content if i in by_heading] or by_content
    if found:  # Of a file name and its path, the path says more.
        return max(found, key=lambda i: sum(map(len, pictures[i])))
    found = [i for i in by_heading if headings[i] != "id"] or by_heading
    others = [
        i for i in values if values[i] and not (i < len(headings) and _is_heading(headings[i], _CATEGORY))
    ]
    if len(found) == 1 or (not found and 1 <= len(others) <= 2):
        return (found or others)[0]
    raise UserError(f"It is not clear which column holds the pictures' names: {_ADVICE}.")


def _find_category_column(headings: list[str], values: dict[int, list[str]]) -> int:
    by_heading = [i for i, text in enumerate(headings) if i in values and _is_heading(text, _CATEGORY)]
    found = (
        [i for i in by_heading if headings[i] == "category"] or by_heading or [i for i in values if values[i]]
    )
    if len(found) > 1:  # Row numbers, sizes and dates are not the categories.
        found = [i for i in found if not all(map(_NUMBER.fullmatch, values[i]))] or found
    if len(found) != 1:
        columns = " or ".join(str(i + 1) for i in found[:5])
        cause = f"The categories could be in column {columns}" if found else "No column holds categories"
        raise UserError(f"{cause}: {_ADVICE}.")
    return found[0]


def _is_heading(text: str, words: re.Pattern[str]) -> bool:
    return bool((folded := _fold(text)) and words.fullmatch(folded))


def _fold(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
