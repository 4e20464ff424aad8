"""This process's spaces, brought up to date with the database whenever one is asked for."""

import logging
import threading
import time
from dataclasses import dataclass, field
from uuid import UUID

from retrieval.models import Collection
from retrieval.vision.descriptor import Descriptor

from . import rows, snapshots
from .stored import StoredSpace

logger = logging.getLogger(__name__)

IDLE_SECONDS = 3600


@dataclass
class _Entry:
    space: StoredSpace | None = None
    used: float = field(default_factory=time.monotonic)
    rebuild: threading.Thread | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


_entries: dict[tuple[UUID, str, int], _Entry] = {}


def space(
    collection: Collection, descriptor: Descriptor, progress: rows.OnShare = lambda share: None
) -> StoredSpace:
    """The vectors of the collection's pictures, as of `collection.revision` or later."""
    entry = _entry(collection, descriptor)
    with entry.lock:
        if entry.space is None or entry.space.revision < collection.revision:
            entry.space = _updated(entry.space, collection, descriptor, progress)
        unsaved = (
            len(entry.space.ids) > 0
            and entry.rebuild is None
            and not snapshots.path(collection, descriptor).exists()
        )
        if (unsaved or entry.space.drifted) and not (entry.rebuild and entry.rebuild.is_alive()):
            entry.rebuild = threading.Thread(
                target=_rebuild, args=(entry, entry.space, collection), daemon=True
            )
            entry.rebuild.start()
        return entry.space


def backlog(collection: Collection, descriptor: Descriptor, most: int) -> int:
    """How many vectors `space` would have to read first, counting no further than `most`."""
    known = _entry(collection, descriptor).space
    if known is None:
        return collection.images.live()[:most].count()
    if known.revision >= collection.revision:
        return 0
    return collection.images.filter(revision__gt=known.revision)[:most].count()


def wait_for_rebuilds() -> None:
    """For a short-lived process, so that the next one finds its indexes on disk."""
    for entry in list(_entries.values()):
        if entry.rebuild:
            entry.rebuild.join()


def _entry(collection: Collection, descriptor: Descriptor) -> _Entry:
    entry = _entries.setdefault((collection.uid, descriptor.name, descriptor.version), _Entry())
    entry.used = time.monotonic()
    return entry


def _updated(
    known: StoredSpace | None, collection: Collection, descriptor: Descriptor, progress: rows.OnShare
) -> StoredSpace:
    if known is None:
        _forget_idle()
        known = snapshots.load(collection, descriptor)
    latest = Collection.objects.filter(pk=collection.pk).values_list("revision", "purged_revision").first()
    revision, purged = latest or (collection.revision, collection.revision)
    if known is None or known.revision > revision:  # The latter: the database was put back from a dump.
        snapshots.path(collection, descriptor).unlink(missing_ok=True)
        return rows.load(collection, descriptor, revision, progress)
    return rows.catch_up(known, collection, revision, purged, progress)


def _rebuild(entry: _Entry, drifted: StoredSpace, collection: Collection) -> None:
    rebuilt = drifted.rebuilt()
    try:
        snapshots.save(collection, rebuilt)
    except OSError as error:
        logger.warning(
            "Could not save the %s index of %s: %s", rebuilt.descriptor.name, collection.slug, error
        )
    with entry.lock:
        entry.space = rebuilt  # It may be behind by now; the next search catches it up.


def _forget_idle() -> None:
    for key, entry in list(_entries.items()):
        if entry.used < time.monotonic() - IDLE_SECONDS:
            _entries.pop(key, None)
