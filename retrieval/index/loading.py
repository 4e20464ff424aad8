"""Gets several spaces at once. A page does not wait for large ones: they load behind it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from uuid import UUID

from django.db import connection

from retrieval.models import Collection
from retrieval.vision.descriptor import Descriptor

from . import cache
from .stored import StoredSpace

# Reading more vectors than this would hold up a page.
AT_ONCE = 12_000

_impatient = ContextVar("impatient", default=False)


class StillLoadingError(Exception):
    def __init__(self, share: float) -> None:
        super().__init__(f"The index is {share:.0%} loaded.")
        self.share = share


class _Loader(threading.Thread):
    def __init__(self, collection: Collection, descriptors: Sequence[Descriptor]) -> None:
        super().__init__(daemon=True)
        self.collection, self.descriptors, self.share = collection, descriptors, 0.0

    def run(self) -> None:
        try:
            for place, descriptor in enumerate(self.descriptors):
                cache.space(self.collection, descriptor, partial(self._advance, place))
            del _loaders[self.collection.uid]
        finally:
            connection.close()

    def _advance(self, place: int, share: float) -> None:
        self.share = (place + share) / len(self.descriptors)


_loaders: dict[UUID, _Loader] = {}
_starting = threading.Lock()


@contextmanager
def impatiently() -> Iterator[None]:
    """In this block, `spaces` raises StillLoadingError where it would have had to wait."""
    token = _impatient.set(True)
    try:
        yield
    finally:
        _impatient.reset(token)


def spaces(collection: Collection, descriptors: Sequence[Descriptor]) -> list[StoredSpace]:
    if _impatient.get():
        unread = {each.name: cache.backlog(collection, each, AT_ONCE + 1) for each in descriptors}
        if sum(unread.values()) > AT_ONCE:
            _load_behind(collection, [each for each in descriptors if unread[each.name]])
    return [cache.space(collection, each) for each in descriptors]


def _load_behind(collection: Collection, descriptors: list[Descriptor]) -> None:
    """Returns only if the last loader failed, so that the caller meets the error itself."""
    with _starting:
        loader = _loaders.get(collection.uid)
        if loader is None:
            loader = _loaders[collection.uid] = _Loader(collection, descriptors)
            loader.start()
        elif not loader.is_alive():
            _loaders.pop(collection.uid, None)
            return
    raise StillLoadingError(loader.share)
