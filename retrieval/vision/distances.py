"""How two vectors of one descriptor are compared."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .picture import Floats

BLOCK_NUMBERS = 1 << 19


class Distance(Protocol):
    def __call__(self, queries: Floats, vectors: Floats) -> Floats:
        """(q, d) and (n, d) to (q, n): 0 for equal vectors, larger for less alike ones."""


@dataclass(frozen=True)
class Cosine:
    """1 - cosine, for vectors of unit length."""

    def __call__(self, queries: Floats, vectors: Floats) -> Floats:
        return np.maximum(1 - queries @ vectors.T, 0)


@dataclass(frozen=True)
class Euclidean:
    """The straight-line distance; given several `parts`, its weighted sum over equal parts of the vectors.

    It is summed from the differences themselves. The usual expansion into dot products loses distances
    that are tiny beside the vectors, as Hu's are, and does not give exactly 0 for a copy.
    """

    parts: tuple[float, ...] = (1.0,)

    def __call__(self, queries: Floats, vectors: Floats) -> Floats:
        count, size = vectors.shape
        parts = len(self.parts)
        if queries.shape[1] != size:
            raise ValueError(f"cannot compare vectors of {queries.shape[1]} and {size} numbers")
        total = np.zeros((len(queries), count), np.float32)
        # A block is read from memory once, and stays in the processor's cache for every query and part.
        step = max(1, BLOCK_NUMBERS // size)
        for start in range(0, count, step):
            pieces = vectors[start : start + step].reshape(-1, size // parts)
            for part, weight in enumerate(self.parts):
                squares = _squared_distances(queries.reshape(-1, parts, size // parts)[:, part], pieces)
                total[:, start : start + step] += weight * np.sqrt(squares[:, part::parts])
        return total


def _squared_distances(queries: Floats, vectors: Floats) -> Floats:
    import faiss

    # FAISS reads and writes through bare pointers, so type and layout must be exactly these.
    queries, vectors = (np.ascontiguousarray(rows, np.float32) for rows in (queries, vectors))
    squares = np.empty((len(queries), len(vectors)), np.float32)
    for query, row in zip(queries, squares, strict=True):
        pointers = map(faiss.swig_ptr, (row, query, vectors))
        faiss.fvec_L2sqr_ny(*pointers, len(query), len(row))
    return squares
