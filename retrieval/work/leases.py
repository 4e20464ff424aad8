"""Lets one worker at a time work on a row, and frees the row if that worker dies.

Times are the database's, so the machines' clocks need not agree. The end of a lease also tells whose it
is: a row is ours while its `leased_until` is one that we wrote. Taking, extending and ending a lease pass
over locked rows, so they cannot deadlock with the transactions that change a collection.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Generic, TypeVar

from django.db import Error, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from retrieval.models.work import NEVER_LEASED, Leased

Row = TypeVar("Row", bound=Leased)

TERM = timedelta(seconds=12)
# Rows on which work failed wait this long, so that they do not hold up the others.
RETRY_DELAY = timedelta(seconds=3)
MAX_ATTEMPTS = 8
RELEASED = {"leased_until": NEVER_LEASED, "attempts": 0}


@dataclass(eq=False)
class Lease(Generic[Row]):
    model: type[Row]
    # Each has the `attempts` that came before this one.
    rows: list[Row] = field(default_factory=list)
    over: bool = False
    failed: bool = False
    _ends: set[datetime] = field(default_factory=set)

    def held(self, ids: list[int]) -> list[Row]:
        """Those of these rows that are still ours, read afresh and locked until the transaction ends."""
        return self._owned(self._query(self.rows).filter(pk__in=ids).select_for_update(no_key=True))

    def extend(self, rows: list[Row], **fields: Any) -> None:
        """Starts a new term for rows that this transaction has locked, and sets further fields."""
        if rows:
            end = self._now(rows) + TERM
            self._ends.add(end)
            self._query(rows).update(leased_until=end, **fields)

    def _renew_or_release(self) -> None:
        """Extends the lease, or gives its rows back if it is over. Locked rows wait for the next call."""
        if self._owned(self._query(self.rows)):
            with transaction.atomic():
                rows = self._owned(self._query(self.rows).select_for_update(skip_locked=True, no_key=True))
                if not self.over:
                    self.extend(rows)
                elif rows:
                    # Whatever happened, the process lives, so the rows are not to blame.
                    rest = {"leased_until": self._now(rows) + RETRY_DELAY} if self.failed else {}
                    self._query(rows).update(**RELEASED | rest)
        elif self.over:
            _active.discard(self)

    def _query(self, rows: list[Row]) -> QuerySet[Row]:
        return self.model._default_manager.filter(pk__in=[row.pk for row in rows])

    def _owned(self, rows: QuerySet[Row]) -> list[Row]:
        return [row for row in rows if row.leased_until in self._ends]

    def _now(self, rows: list[Row]) -> datetime:
        """The database's time."""
        return self._query(rows).values_list(Now(), flat=True)[0]


_active: set[Lease[Any]] = set()


def unleased(rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows.filter(leased_until__lt=Now())


@contextmanager
def acquire(rows: QuerySet[Row], count: int) -> Iterator[Lease[Row]]:
    """Leases up to `count` of the rows while the block runs."""
    lease = Lease(rows.model)
    # After an outage our own leases have run out, but their threads are still at work.
    busy = [
        row.pk
        for other in list(_active)
        if other.model is rows.model and not other.over
        for row in other.rows
    ]
    _active.add(lease)
    try:
        with transaction.atomic():
            takeable = unleased(rows).exclude(pk__in=busy)
            lease.rows = list(takeable.select_for_update(skip_locked=True, no_key=True, of=["self"])[:count])
            lease.extend(lease.rows, attempts=F("attempts") + 1)
        yield lease
    except Exception:
        lease.failed = True
        raise
    finally:
        lease.over = True
        with suppress(Error):  # The heartbeat tries again.
            lease._renew_or_release()


def renew() -> None:
    """Extends the leases of this process, and ends those that are over. Its heartbeat calls this."""
    for lease in list(_active):
        lease._renew_or_release()
