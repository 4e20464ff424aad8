"""Unchanging sets of vectors: a plain matrix or, for many cosine vectors, a clustered FAISS index."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retrieval.vision.picture import Floats
from retrieval.vision.ranking.ids import Ids, Keys, Mask
from retrieval.vision.ranking.space import BLOCK_ROWS

# A clustered search looks at the codes of about this many vectors, however many there are ...
PROBED = 100_000
# ... then at the vectors of this many times as many as it was asked for, and again so many times more ...
DEEPER = 4
# ... while more than this share of the best were in the worse half by their codes.
LATE = 0.1


@dataclass(frozen=True, eq=False)
class Flat:
    """Vectors as they are stored, a row for each id."""

    ids: Ids
    keys: Keys
    matrix: Floats

    @property
    def nbytes(self) -> int:
        return 2 * self.ids.nbytes + self.matrix.nbytes

    def to_arrays(self) -> dict[str, Any]:
        return {"ids": self.ids, "keys": self.keys, "matrix": self.matrix}

    def take(self, rows: Ids | slice) -> Floats:
        return self.matrix[rows]

    def nearest(self, query: Floats, count: int, mask: Mask | None) -> tuple[Floats, Ids]:
        """Inner products and ids of the best `count` rows that `mask` allows."""
        rows = np.arange(len(self.ids)) if mask is None else np.flatnonzero(mask)
        products = (self.matrix @ query)[rows]
        best = np.argsort(-products)[:count]
        return products[best], self.ids[rows[best]]

    def with_changes(self, stale: Ids, fresh: "Flat") -> "Flat":
        kept = ~np.isin(self.ids, stale)
        if not kept.any():
            return fresh
        ids = np.concatenate([self.ids[kept], fresh.ids])
        order = np.argsort(ids)
        keys = np.concatenate([self.keys[kept], fresh.keys])
        return Flat(ids[order], keys[order], np.concatenate([self.matrix[kept], fresh.matrix])[order])


@dataclass(frozen=True, eq=False)
class Clustered:
    """Vectors in half precision, which moves a cosine by less than 0.0001.

    They are found by their codes, which have two bits a number and are grouped by k-means.
    """

    ids: Ids
    keys: Keys
    matrix: NDArray[np.float16]
    codes: Any

    @property
    def nbytes(self) -> int:
        return 3 * self.ids.nbytes + self.matrix.nbytes + len(self.ids) * self.codes.code_size

    @classmethod
    def build(cls, ids: Ids, keys: Keys, vectors: Callable[[Ids], Floats]) -> "Clustered":
        import faiss

        cells = 3 * math.isqrt(len(ids))
        training = vectors(ids[np.argsort(keys)[: 32 * cells]])
        size = training.shape[1]
        kind = f"IVF{cells},PQ{size // math.gcd(size, 2)}x4fs"
        codes = faiss.index_factory(size, kind, faiss.METRIC_INNER_PRODUCT)
        codes.by_residual, codes.cp.niter, codes.cp.min_points_per_centroid = False, 8, 1
        codes.train(training)
        matrix = np.empty((len(ids), size), np.float16)
        for start in range(0, len(ids), 4 * BLOCK_ROWS):
            rows = slice(start, start + 4 * BLOCK_ROWS)
            matrix[rows] = block = vectors(ids[rows])
            codes.add(block)
        return cls(ids, keys, matrix, codes)

    def to_arrays(self) -> dict[str, Any]:
        return {"ids": self.ids, "keys": self.keys, "matrix": self.matrix}

    def take(self, rows: Ids | slice) -> Floats:
        import faiss

        # Three times as fast as NumPy's conversion.
        halves = faiss.ScalarQuantizer(self.matrix.shape[1], faiss.ScalarQuantizer.QT_fp16)
        return halves.decode(self.matrix[rows].view(np.uint8))

    def nearest(self, query: Floats, count: int, mask: Mask | None) -> tuple[Floats, Ids]:
        for rows in self._candidates(query, count, mask):
            blocks = np.array_split(rows, len(rows) // BLOCK_ROWS + 1)
            products = np.concatenate([self.take(block) @ query for block in blocks])
            best = np.argsort(-products)[:count]
            # Codes cannot order a crowd of look-alikes. Then the best turn up late, and more lie beyond.
            if np.count_nonzero(best >= len(rows) // 2) <= LATE * count:
                break
        return products[best], self.ids[rows[best]]

    def _candidates(self, query: Floats, count: int, mask: Mask | None) -> Iterator[Ids]:
        """Ever longer lists of allowed rows, the best by their codes first."""
        import faiss

        allowed = len(self.ids) if mask is None else int(np.count_nonzero(mask))
        if mask is not None and allowed <= BLOCK_ROWS:
            yield np.flatnonzero(mask)
            return
        # The narrower the filter, the more cells it takes to meet as many allowed vectors.
        share = min(max(PROBED, 20 * count) / allowed, 1)
        probing = faiss.SearchParametersIVF(nprobe=math.ceil(share * self.codes.nlist))
        if mask is not None:
            bitmap = np.packbits(mask, bitorder="little")
            probing.sel = selector = faiss.IDSelectorBitmap(bitmap)  # noqa: F841  FAISS holds no reference.
        while True:
            count *= DEEPER
            [found] = self.codes.search(query[None], count, params=probing)[1]
            yield found[found >= 0]
            if found[-1] < 0:
                return
