"""Bytes of unstated encoding as text."""

import re
from collections.abc import Sequence


def decode_text(data: bytes, encodings: Sequence[str]) -> str | None:
    """The likeliest reading among `encodings`, or None where it is not text in that one."""
    import chardet

    # Rows of file names would drown the few words that say anything. UTF-16 has no words at this level.
    words = dict.fromkeys(word for word in re.findall(rb"[\x40-\xff]+", data) if not word.isascii())
    evidence = data if b"\0" in data else b" ".join([b"", *words])
    found = chardet.detect(
        evidence, include_encodings=["ascii", *encodings], no_match_encoding=None, prefer_superset=True
    )
    try:
        return data.decode(found["encoding"]) if found["encoding"] else None
    except UnicodeDecodeError:
        return None
