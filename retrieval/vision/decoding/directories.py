"""A TIFF's directories, read in bounded time and without following their tags' data."""

import struct
from collections.abc import Iterator
from contextlib import suppress

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_MOST_TAGS = 4096
_MOST_VALUES = 16
_INTEGER_TYPES = {3: "H", 4: "I", 13: "I", 16: "Q", 18: "Q"}


class Directories:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._order = "<" if data.startswith(b"II") else ">"
        self._count, self._offset = ("Q", "Q") if b"+" in data[:4] else ("H", "I")
        self._word = struct.calcsize(self._offset)
        self._entry = 4 + 2 * self._word

    def pages(self) -> Iterator[int]:
        """Where each page's directory begins, until the chain ends, breaks or loops."""
        seen = {0}
        with suppress(struct.error, OverflowError):
            position = self._read(self._offset, self._word)[0]
            while position not in seen:
                seen.add(position)
                end = self._entries(position).stop
                yield position
                position = self._read(self._offset, end)[0]

    def tags(self, position: int) -> dict[int, tuple[int, ...]]:
        """Each tag's first few values, or none where they are not integers. Damage ends the reading."""
        tags: dict[int, tuple[int, ...]] = {}
        with suppress(struct.error, OverflowError):
            for entry in self._entries(position)[:_MOST_TAGS]:
                code, kind, count, start = self._read("HH" + 2 * self._offset, entry)
                tags[code] = ()
                if layout := _INTEGER_TYPES.get(kind):
                    if count * struct.calcsize(layout) <= self._word:
                        start = entry + 4 + self._word
                    tags[code] = self._read(layout * min(count, _MOST_VALUES), start)
        return tags

    def count_first_tags(self) -> int:
        """How many tags the first directory claims; 0 if there is none."""
        first = next(self.pages(), 0) if self._data.startswith(SIGNATURES[:2]) else 0
        return self._read(self._count, first)[0] if first else 0

    def _entries(self, position: int) -> range:
        first = position + struct.calcsize(self._count)
        return range(first, first + self._entry * self._read(self._count, position)[0], self._entry)

    def _read(self, layout: str, position: int) -> tuple[int, ...]:
        return struct.unpack_from(self._order + layout, self._data, position)
