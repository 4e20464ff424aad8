"""Users' files, stored once per content hash and never changed.

Whoever stores a file that no image refers to yet, or removes an image, leaves a LooseFile row, and
`sweep` deletes the file later if it is still unused. So a crash at any point leaves no stray file.
"""

import hashlib
from collections.abc import Iterable
from datetime import timedelta

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from retrieval.errors import NotFoundError
from retrieval.models import Image, LooseFile, Setting

ORIGINALS = "originals"
THUMBNAILS = "thumbnails"
PREVIEWS = "previews"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def path(sha256: str, folder: str = ORIGINALS) -> str:
    return f"{folder}/{sha256[:2]}/{sha256}"


def read(sha256: str, folder: str = ORIGINALS) -> bytes:
    """Raises FileNotFoundError if it is not there, and another OSError if the storage cannot say."""
    with default_storage.open(path(sha256, folder)) as file:
        return bytes(file.read())


def fetch(sha256: str) -> bytes:
    """An original that ought to be there."""
    try:
        return read(sha256)
    except FileNotFoundError as error:
        raise NotFoundError("The original file is missing from the storage.") from error


def write(sha256: str, data: bytes, folder: str = ORIGINALS) -> None:
    default_storage.save(path(sha256, folder), ContentFile(data))


def exists(sha256: str) -> bool:
    return default_storage.exists(path(sha256))


def ensure(sha256: str, data: bytes) -> None:
    if not exists(sha256):
        write(sha256, data)


@transaction.atomic
def note_loose(hashes: Iterable[str], keep: timedelta = timedelta()) -> list[int]:
    """A sweep is either over when this returns or sees the notes: a file found after it stays for `keep`."""
    Setting.locked(ORIGINALS)
    until = timezone.now() + keep
    rows = LooseFile.objects.bulk_create(LooseFile(sha256=sha256, keep_until=until) for sha256 in hashes)
    return [row.pk for row in rows]


def sweep() -> None:
    """Deletes the loose files whose time is up and that nothing refers to."""
    expired = LooseFile.objects.filter(keep_until__lte=timezone.now())
    while rows := dict(expired.values_list("id", "sha256")[:100]):
        with transaction.atomic():
            Setting.locked(ORIGINALS)
            LooseFile.objects.filter(id__in=rows).delete()
            unused = set(rows.values())
            # In this order, because an upload trades its note for an image in one transaction.
            for model in (LooseFile, Image):
                unused -= set(model.objects.filter(sha256__in=unused).values_list("sha256", flat=True))
            for sha256 in unused:
                for folder in (THUMBNAILS, PREVIEWS, ORIGINALS):
                    default_storage.delete(path(sha256, folder))
