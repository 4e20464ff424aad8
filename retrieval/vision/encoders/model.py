"""A downloaded model, and the folder of files prepared from it."""

import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from ...errors import ModelUnavailableError
from .sources import Progress, Source, fetch, sha256


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    # Its descriptor's version, which names its folder.
    version: int
    repo: str
    revision: str
    # Off until an administrator turns it on.
    optional: bool
    sources: tuple[Source, ...]
    # Writes the files named in `prepared` into a folder, given the sources' paths.
    build: Callable[[Mapping[str, Path], Path], None]
    prepared: tuple[str, ...]

    @property
    def download_mb(self) -> int:
        return round(sum(source.size for source in self.sources) / 1e6)

    @property
    def folder(self) -> Path:
        cache = os.environ.get("CBIR_MODEL_CACHE") or platformdirs.user_cache_path("cbir") / "models"
        return Path(cache).expanduser() / f"{self.name}-v{self.version}"

    def is_ready(self) -> bool:
        paths = [self.folder / name for name in self.prepared]
        return all(map(os.path.isfile, [*paths, *map(_checksum_file, paths)]))

    def fetch(self, progress: Progress | None = None) -> dict[str, Path]:
        """The makers' files, by name."""
        return fetch(self.repo, self.revision, self.sources, progress)

    def prepare(self, progress: Progress | None = None) -> None:
        """Download and convert the model, unless that is done. Waits for anyone else who is doing it."""
        from filelock import FileLock

        if self.is_ready():
            return
        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder.with_suffix(".lock")):
                if not self.is_ready():
                    self._publish(self.fetch(progress))
        except OSError as error:
            raise ModelUnavailableError(f"{self.title} could not be prepared: {error}.") from error

    def checked(self, name: str) -> Path:
        """The path of a prepared file. A damaged one is discarded, so that the model is prepared again."""
        path = self.folder / name
        try:
            if sha256(path).encode() == _checksum_file(path).read_bytes():
                return path
            _checksum_file(path).unlink()
        except FileNotFoundError:
            raise ModelUnavailableError(f"{self.title} has not been downloaded and prepared yet.") from None
        except OSError as error:
            raise ModelUnavailableError(f"{self.title} could not be loaded: {error}.") from error
        raise ModelUnavailableError(f"{self.title}'s file {name} was damaged, and has to be prepared again.")

    def _publish(self, sources: Mapping[str, Path]) -> None:
        # Only the lock's holder writes here, so whatever is found was left by a process that was killed.
        draft = self.folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            self.build(sources, draft)
            for name in self.prepared:
                _checksum_file(draft / name).write_text(sha256(draft / name))
            shutil.rmtree(self.folder, ignore_errors=True)
            draft.rename(self.folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _checksum_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")
