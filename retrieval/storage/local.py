"""Local storage in which a file is whole or absent, as in a bucket."""

import os
import uuid
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from . import data_folder, disk_reserve


class AtomicStorage(FileSystemStorage):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_overwrite=True, **options)

    def path(self, name: str) -> str:
        data_folder.check_unmoved()
        return super().path(name)

    def _save(self, name: str, content: File) -> str:
        target = Path(self.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        disk_reserve.check_room(target.parent, content.size)
        partial = Path(self.path(f"partial/{uuid.uuid4().hex}"))
        partial.parent.mkdir(exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.writelines(content.chunks(1024**2))
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        _sync(target.parent)
        data_folder.check_unmoved()
        return name

    def delete_many(self, names: list[str]) -> None:
        for name in names:
            self.delete(name)


def _sync(folder: Path) -> None:
    """Makes a new name in the folder outlast a power cut. Windows cannot open a folder."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
