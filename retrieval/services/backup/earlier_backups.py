"""Keeps an export from replacing a backup that may be the last copy of something."""

from itertools import chain, count
from pathlib import Path

from django.contrib.auth.models import User

from retrieval.errors import UserError
from retrieval.files.backup.reading import Reader
from retrieval.models import Collection, Image


def check_replaceable(path: Path, only: Collection | None) -> None:
    """Refuses to replace a full backup by an empty export, another installation's, or one of a part.

    The first two come about when a data folder is lost or not mounted, and a new one is made in its place.
    """
    if not path.exists() or not path.stat().st_size:
        return
    advice = "Export to another file, or delete that one first."
    try:
        with path.open("rb") as file:
            earlier = Reader(file).manifest
    except UserError:
        earlier = None  # There is no telling what it holds.
    if earlier and not any(record.parts for record in earlier.collections):
        return
    if not (only.images if only else Image.objects).exists():
        raise UserError(f"There are no pictures to export, so {path} was not replaced. {advice}")
    if earlier and not (
        Collection.objects.filter(created_at__in=[record.created_at for record in earlier.collections])
        or User.objects.filter(date_joined__in=[record.date_joined for record in earlier.users])
    ):
        raise UserError(f"{path} was not replaced: it holds nothing that is in this installation. {advice}")
    others = (
        [each.name for each in earlier.collections if each.created_at != only.created_at]
        if earlier and only
        else []
    )
    if others:
        raise UserError(f"{path} was not replaced: it holds “{others[0]}”, which this export lacks. {advice}")


def choose_path(path: Path, lost: list[str]) -> Path:
    """Where a backup goes that lacks the originals with these hashes: over no file that may hold one."""
    endings = chain(["", "-incomplete"], (f"-incomplete-{number}" for number in count(2)))
    choices = (path.with_stem(path.stem + ending) for ending in endings)
    return next(each for each in choices if not (lost and each.exists() and _may_hold(each, lost)))


def _may_hold(path: Path, hashes: list[str]) -> bool:
    try:
        with path.open("rb") as file:
            return any(map(Reader(file).has_original, hashes))
    except (UserError, OSError):
        return True
