"""Lets one worker at a time work on a row, and frees the row if that worker dies."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TypeVar

from django.db import DatabaseError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from retrieval.models.work import NEVER_LEASED, Leased

Row = TypeVar("Row", bound=Leased)

TERM = timedelta(seconds=12)
MAX_ATTEMPTS = 3
RELEASED = {"leased_until": NEVER_LEASED, "attempts": 0}

_held: dict[int, QuerySet] = {}


def free(rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows.filter(leased_until__lt=timezone.now())


@contextmanager
def take(rows: QuerySet[Row], count: int) -> Iterator[Sequence[Row]]:
    """Leases up to `count` of the rows. Each has the `attempts` that came before this one."""
    with transaction.atomic():
        taken = list(free(rows).select_for_update(skip_locked=True, of=["self"])[:count])
        leased = rows.model._default_manager.filter(pk__in=[row.pk for row in taken])
        leased.update(leased_until=timezone.now() + TERM, attempts=F("attempts") + 1)
    _held[threading.get_ident()] = leased
    try:
        yield taken
    finally:
        del _held[threading.get_ident()]
        # Whatever happened, the process lives, so the rows are not to blame.
        with suppress(DatabaseError):
            leased.update(**RELEASED)


def renew() -> None:
    """Extends the leases of this process. Its heartbeat calls this."""
    for leased in list(_held.values()):
        leased.exclude(leased_until=NEVER_LEASED).update(leased_until=timezone.now() + TERM)
