"""Bytes of unstated encoding as text."""

import math
from collections.abc import Sequence

import charset_normalizer

# How much more garbled than the best a reading may look and still count as equally good.
_MARGIN = 0.03


def decode_text(data: bytes, encodings: Sequence[str]) -> str | None:
    """The cleanest reading, or None where none of `encodings` fits.

    A list of names has too little language to tell code pages apart, so the commoner ones go first.
    """
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=list(encodings), threshold=math.inf, preemptive_behaviour=False
    )
    tolerated = min((match.chaos for match in matches), default=0) + _MARGIN
    good = {
        encoding: match
        for match in matches
        for encoding in match.could_be_from_charset
        if match.chaos <= tolerated or (encoding == "utf_8" and match.chaos < 1)
    }
    return next((str(good[encoding]) for encoding in encodings if encoding in good), None)
