"""The memory that a process may spend on decoding, in bytes.

It has three parts, so that cheap pictures never wait for costly ones, and whoever holds a file can always
get the memory to decode it.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from retrieval import limits
from retrieval.errors import UnreadablePictureError

_SMALL_FILE = 8 * limits.MB


class Budget:
    """Bytes that threads borrow, in the order in which they ask."""

    def __init__(self, size: int) -> None:
        self.size = self._free = size
        self._first_in_line = threading.Lock()
        self._returned = threading.Condition()

    @contextmanager
    def reserve(self, amount: int) -> Iterator[Callable[[int], bool]]:
        """Waits for the bytes. Yields a function that raises the amount, if that needs no waiting."""
        held = min(amount, self.size)

        def grow(total: int) -> bool:
            nonlocal held
            with self._returned:
                if 0 < total - held <= self._free:
                    self._free -= total - held
                    held = total
                return total <= held

        with self._first_in_line, self._returned:
            self._returned.wait_for(lambda: held <= self._free)
            self._free -= held
        try:
            yield grow
        finally:
            with self._returned:
                self._free += held
                self._returned.notify()


FILES = Budget(limits.FILE_BYTES)
THREADS = Budget(256 * limits.MB)
HELPERS = Budget(limits.DECODING_BYTES)


def hold_file(size: int) -> AbstractContextManager[object]:
    """Waits until there is room to read a file of this size into memory. A thread holds one at a time."""
    return FILES.reserve(size) if size > _SMALL_FILE else nullcontext()


def check_memory(needed: int) -> None:
    if needed > HELPERS.size:
        raise UnreadablePictureError(
            f"Decoding the picture takes more than {HELPERS.size // limits.MB:,} MB of memory."
        )
