"""Unchanging sets of vectors: a plain matrix or, for many cosine vectors, a clustered FAISS index."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retrieval.vision.picture import Floats
from retrieval.vision.ranking import Ids, Keys
from retrieval.vision.ranking.space import BLOCK_ROWS

Mask = NDArray[np.bool_]

# A clustered search looks at about this many vectors, however many there are.
PROBED = 24_000


@dataclass(frozen=True, eq=False)
class Flat:
    ids: Ids
    keys: Keys
    matrix: Floats

    def take(self, rows: Ids) -> Floats:
        return self.matrix[rows]

    def blocks(self) -> Iterator[Floats]:
        return (self.matrix[start : start + BLOCK_ROWS] for start in range(0, len(self.ids), BLOCK_ROWS))

    def nearest(self, query: Floats, count: int, mask: Mask | None) -> tuple[Floats, Ids]:
        """Inner products and ids of the best `count` rows that `mask` allows."""
        rows = np.arange(len(self.ids)) if mask is None else np.flatnonzero(mask)
        products = (self.matrix @ query)[rows]
        best = np.argsort(-products)[:count]
        return products[best], self.ids[rows[best]]

    def replacing(self, stale: Ids, fresh: "Flat") -> "Flat":
        kept = ~np.isin(self.ids, stale)
        if not kept.any():
            return fresh
        ids = np.concatenate([self.ids[kept], fresh.ids])
        order = np.argsort(ids)
        keys = np.concatenate([self.keys[kept], fresh.keys])
        return Flat(ids[order], keys[order], np.concatenate([self.matrix[kept], fresh.matrix])[order])


@dataclass(frozen=True, eq=False)
class Clustered:
    """Vectors in half precision, which moves a cosine by less than 0.0001, grouped by k-means."""

    ids: Ids
    keys: Keys
    index: Any

    @classmethod
    def build(cls, ids: Ids, keys: Keys, vectors: Callable[[Ids], Floats]) -> "Clustered":
        import faiss

        cells = math.isqrt(len(ids))
        training = vectors(ids[np.argsort(keys)[: 40 * cells]])
        index = faiss.index_factory(training.shape[1], f"IVF{cells},SQfp16", faiss.METRIC_INNER_PRODUCT)
        index.by_residual = False
        index.cp.niter, index.cp.min_points_per_centroid = 8, 1
        index.train(training)
        index.make_direct_map()
        for start in range(0, len(ids), 4 * BLOCK_ROWS):
            index.add(vectors(ids[start : start + 4 * BLOCK_ROWS]))
        return cls(ids, keys, index)

    def take(self, rows: Ids) -> Floats:
        return self.index.reconstruct_batch(rows)

    def blocks(self) -> Iterator[Floats]:
        rows = np.arange(len(self.ids))
        return (self.take(rows[start : start + BLOCK_ROWS]) for start in range(0, len(rows), BLOCK_ROWS))

    def nearest(self, query: Floats, count: int, mask: Mask | None) -> tuple[Floats, Ids]:
        import faiss

        allowed = len(self.ids) if mask is None else max(int(np.count_nonzero(mask)), 1)
        # The narrower the filter, the more cells it takes to meet as many allowed vectors.
        share = min(max(PROBED, 20 * count) / allowed, 1)
        options = faiss.SearchParametersIVF(nprobe=math.ceil(share * self.index.nlist))
        if mask is not None:
            bitmap = np.packbits(mask, bitorder="little")
            options.sel = selector = faiss.IDSelectorBitmap(bitmap)  # noqa: F841  FAISS holds no reference.
        products, rows = self.index.search(query[None], count, params=options)
        return products[rows >= 0], self.ids[rows[rows >= 0]]


Segment = Flat | Clustered
