"""Labelled sets and their vectors, which are computed once and kept in a folder."""

import hashlib
from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from retrieval.vision.decoding import decode
from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.method import Method
from retrieval.vision.picture import Floats
from retrieval.vision.ranking import ArraySpace, Ids, Space

from . import baseline
from .edits import Edit

EDITED_QUERIES = 200


class LabelledSet:
    """A folder with one subfolder for each category. A picture's id is its row."""

    def __init__(self, folder: Path, cache: Path) -> None:
        self.name = folder.name
        self.cache = cache
        self.paths = sorted(folder.glob("*/*"))
        self.categories, self.labels = np.unique(
            [path.parent.name for path in self.paths], return_inverse=True
        )
        self.ids = np.arange(len(self.paths))
        digests = b"".join(hashlib.sha256(path.read_bytes()).digest()[:8] for path in self.paths)
        self.keys = np.frombuffer(digests, ">u8").astype(np.uint64)
        self._spaces: dict[str, Space] = {}

    def spaces(self, method: Method) -> dict[str, Space]:
        if method is baseline.METHOD:
            return {baseline.DESCRIPTOR.name: self._baseline}
        for name in method.descriptors:
            if name not in self._spaces:
                matrix = self._described(self.name, name, map(Path.read_bytes, self.paths))
                self._spaces[name] = ArraySpace(DESCRIPTORS[name], self.ids, self.keys, matrix)
        return {name: self._spaces[name] for name in method.descriptors}

    def select(self, ids: Ids, method: Method) -> "LabelledSet":
        """These pictures as a collection of their own, for this method. They keep their ids."""
        part = copy(self)
        part.ids = ids = np.sort(ids)
        part._spaces = {
            name: ArraySpace(space.descriptor, ids, self.keys[ids], space.vectors(ids))
            for name, space in self.spaces(method).items()
        }
        return part

    def draw(self, count: int | None) -> Ids:
        """The same random pictures on every run; all of them for None."""
        return np.sort(np.random.default_rng(0).permutation(self.ids)[:count])

    def edited(self, edit: Edit, method: Method) -> dict[int, dict[str, Floats]]:
        """The vectors of edited copies of some pictures, by the id of their source."""
        ids = self.draw(EDITED_QUERIES).tolist()
        matrices = {
            name: self._described(
                f"{self.name}-{edit.__name__}",
                name,
                (edit(self.paths[id], np.random.default_rng(id)) for id in ids),
            )
            for name in method.descriptors
        }
        return {id: {name: matrix[row] for name, matrix in matrices.items()} for row, id in enumerate(ids)}

    @cached_property
    def _baseline(self) -> Space:
        matrix = self._cached(f"{self.name}.baseline", lambda: baseline.embed(self.paths))
        return ArraySpace(baseline.DESCRIPTOR, self.ids, self.keys, matrix)

    def _described(self, subject: str, name: str, files: Iterable[bytes]) -> Floats:
        descriptor = DESCRIPTORS[name]
        return self._cached(
            f"{subject}.{name}.v{descriptor.version}",
            lambda: (descriptor.extract(decode(data)) for data in files),
        )

    def _cached(self, stem: str, compute: Callable[[], Iterable[Floats]]) -> Floats:
        path = self.cache / f"{stem}.npy"
        if not path.exists():
            vectors = list(track(compute(), stem, console=Console(stderr=True), transient=True))
            self.cache.mkdir(parents=True, exist_ok=True)
            np.save(path, np.array(vectors, np.float32))
        return np.load(path)
