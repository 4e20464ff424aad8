"""Gets the makers' files: from the user's folder, or from the Hugging Face Hub."""

import hashlib
import io
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import ModelUnavailableError

Progress = Callable[[int, int], None]

ANSWER_SECONDS = 8


@dataclass(frozen=True)
class Source:
    """One of the makers' files, as it is at the pinned revision."""

    name: str
    size: int
    sha256: str

    def matches(self, path: Path) -> bool:
        return path.stat().st_size == self.size and sha256(path) == self.sha256


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fetch(repo: str, revision: str, sources: Sequence[Source], progress: Progress | None) -> dict[str, Path]:
    """Each file's checked path, by name. `progress` is told bytes done and bytes in all."""
    done, reported, total = 0, 0, sum(source.size for source in sources)
    paths = {}

    def report(count: int) -> None:
        # A download may count twice over, as bytes received and as bytes written. Follow the one ahead.
        nonlocal reported
        reported = min(max(reported, done + count), total)
        if progress:
            progress(reported, total)

    for source in sources:
        if folder := os.environ.get("CBIR_MODEL_DIR"):
            paths[source.name] = _find(Path(folder).expanduser(), repo, revision, source)
        else:
            paths[source.name] = _download(repo, revision, source, report)
        report(source.size)
        done += source.size
    return paths


def _find(folder: Path, repo: str, revision: str, source: Source) -> Path:
    places = [folder / repo.partition("/")[2] / source.name, folder / source.name]
    path = next((place for place in places if place.is_file()), None)
    if path is None:
        raise ModelUnavailableError(f"CBIR_MODEL_DIR is set, but {places[0]} does not exist.")
    if not source.matches(path):
        raise ModelUnavailableError(
            f"{path} is damaged, or is not the file of {repo} at revision {revision[:7]}."
        )
    return path


def _download(repo: str, revision: str, source: Source, report: Callable[[int], None]) -> Path:
    import huggingface_hub as hub
    from huggingface_hub.utils.tqdm import tqdm

    cached = hub.try_to_load_from_cache(repo, source.name, revision=revision)
    if isinstance(cached, str) and source.matches(Path(cached)):
        return Path(cached)

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(total=options.get("total"), file=io.StringIO())
            self.received = 0

        def update(self, n: float | None = 1) -> None:
            self.received += int(n or 0)
            report(self.received)

    try:
        # The download itself retries for minutes, so ask once, briefly, whether anyone is there.
        hub.get_hf_file_metadata(
            hub.hf_hub_url(repo, "config.json", revision=revision), timeout=ANSWER_SECONDS
        )
        report(0)
        damaged = isinstance(cached, str)
        path = Path(
            hub.hf_hub_download(repo, source.name, revision=revision, force_download=damaged, tqdm_class=Bar)
        )
    # What is raised depends on the transport that this release of huggingface_hub uses.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise ModelUnavailableError(f"{repo} could not be downloaded: {cause}.") from error
    if not source.matches(path):
        raise ModelUnavailableError(f"{source.name} of {repo} arrived damaged.")
    return path
