"""Bytes as text, in the encoding that they state or that the user names. Nothing is guessed."""

import codecs
import json
import re
from contextlib import suppress

from retrieval.errors import UserError

from .questions import SAMPLE_TEXTS, Choice, QuestionError, show_sample

_EAST_ASIAN = {
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
}
# What is offered: the code pages that spreadsheets save in, and those in which Windows names a ZIP's files.
CODE_PAGES = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp1258": "Vietnamese",
    **_EAST_ASIAN,
    "mac-roman": "Western European (Mac)",
    "cp850": "Western European (DOS)",
}
ZIP_CODE_PAGES = {
    "cp850": "Western European",
    "cp437": "United States",
    "cp852": "Central European",
    "cp866": "Cyrillic",
    "cp737": "Greek",
    "cp857": "Turkish",
    "cp862": "Hebrew",
    "cp720": "Arabic",
    "cp775": "Baltic",
    "cp1258": "Vietnamese",
    **_EAST_ASIAN,
    "cp1252": "Western European (Windows)",
    "cp1251": "Cyrillic (Windows)",
}
# Python's codecs for other things than files. Some take quadratic time.
_NOT_FOR_FILES = {"idna", "punycode", "unicode-escape", "raw-unicode-escape"}
_SAMPLE_BYTES = 100_000
# No code page uses these bytes within a letter.
_WORD = re.compile(rb"[^\x00-\x2f;]+")


def check_encoding(encoding: str) -> None:
    """Refuses a name that is not an encoding's. Blank stands for none."""
    with suppress(LookupError, ValueError):
        if not encoding or (codecs.lookup(encoding).name not in _NOT_FOR_FILES and "a".encode(encoding)):
            return
    raise UserError(f"There is no encoding {encoding[:40]!r}. Names are such as cp1252 or shift_jis.")


def decode_text(data: bytes, encoding: str = "") -> str:
    """A file's text. A byte order mark goes before `encoding`, and with neither it is UTF-8."""
    check_encoding(encoding)
    marked = json.detect_encoding(data)  # Tells the forms of Unicode apart by their first bytes.
    try:
        return data.decode(encoding if encoding and marked == "utf-8" else marked)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        if marked != "utf-8" or b"\0" in data:
            raise UserError("The file is damaged, or is not text: save it as CSV UTF-8.") from error
        cause = f"Line {line} is not in {encoding or 'UTF-8'}. Which encoding is the file in?"
        raise QuestionError(cause, "encoding", list_readings(data, error.start, CODE_PAGES)) from error


def list_readings(data: bytes, start: int, code_pages: dict[str, str]) -> list[Choice]:
    """How the words beyond ASCII from about `start` on read in each code page that has them."""
    found = _WORD.finditer(data, max(0, start - _SAMPLE_BYTES), start + _SAMPLE_BYTES)
    words = dict.fromkeys(word[0] for word in found if word.end() > start and not word[0].isascii())
    whole = len(data) <= start + _SAMPLE_BYTES  # Or else the last word may be cut within a letter.
    readings = {}
    for encoding in code_pages:
        with suppress(UnicodeDecodeError):
            text = codecs.getincrementaldecoder(encoding)().decode(b"\n".join(words), final=whole)
            readings[encoding] = text.split("\n")
    # The words on which the code pages disagree most, so that a wrong one does not look right.
    spellings = [len(set(word)) for word in zip(*readings.values(), strict=True)]
    shown = sorted(sorted(range(len(spellings)), key=lambda i: -spellings[i])[:SAMPLE_TEXTS])
    return [
        Choice(encoding, code_pages[encoding], show_sample(texts[i] for i in shown))
        for encoding, texts in readings.items()
    ]
