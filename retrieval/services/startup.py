"""What a process does before its real work."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from retrieval.errors import ModelUnavailableError, UserError
from retrieval.models import Setting

from . import learned, originals, upgrades

# The pause after a failed download doubles from the first of these up to the second.
RETRY_SECONDS = 4, 120
_MIGRATION_LOCK = 0x63626972

# Set once this process has the models that are always on, or knows that it cannot have them now.
models_settled = threading.Event()
_retries: dict[str, tuple[float, float]] = {}  # by model: when to try again, and the next pause


def prepare_database() -> None:
    """Creates or migrates it, and makes due whatever an upgrade has outdated."""
    if connection.vendor == "sqlite" and connection.cursor().execute("PRAGMA journal_mode").fetchone() != (
        "wal",
    ):
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            connection.cursor().execute("PRAGMA journal_mode=WAL")
    if _unapplied():
        with _alone():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    originals.check_place()
    upgrades.catch_up()


def shared_secret() -> str:
    """The secret key. It is kept in the database, so that no two web processes can disagree about it."""
    return str(
        Setting.objects.get_or_create(name="secret", defaults={"value": secrets.token_urlsafe(48)})[0].value
    )


def fetch_models() -> None:
    """Makes the enabled models ready on this machine, leaving a while between failed tries."""
    for name in learned.states():
        when, pause = _retries.get(name, (0, RETRY_SECONDS[0]))
        if time.monotonic() >= when:
            try:
                learned.fetch(name)
            except ModelUnavailableError:
                _retries[name] = time.monotonic() + pause, min(2 * pause, RETRY_SECONDS[1])
        models_settled.set()


def _unapplied() -> bool:
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    if any(key[0] == "retrieval" and key not in graph.nodes for key in executor.loader.applied_migrations):
        raise UserError("This database was written by a newer release of cbir. Upgrade cbir to open it.")
    return bool(executor.migration_plan(graph.leaf_nodes()))


@contextmanager
def _alone() -> Iterator[None]:
    """One process at a time and in one transaction, so that a migration that is killed leaves no trace."""
    if connection.vendor == "sqlite":
        # Migrations turn the constraint checks off, which SQLite cannot do inside a transaction.
        lock = FileLock(settings.DATA_DIR / "migrate.lock")
        with lock, connection.constraint_checks_disabled(), transaction.atomic():
            yield
    else:
        with transaction.atomic():
            connection.cursor().execute("SELECT pg_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
            yield
