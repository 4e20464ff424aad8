"""Bytes of unstated encoding as text."""

from collections.abc import Sequence

import charset_normalizer


def decode_text(data: bytes, encodings: Sequence[str]) -> str | None:
    """The reading in the likeliest of `encodings`, or None where none fits."""
    match = charset_normalizer.from_bytes(
        data, cp_isolation=list(encodings), threshold=1.0, preemptive_behaviour=False
    ).best()
    return None if match is None else str(match)
