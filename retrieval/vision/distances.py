"""How two vectors of one descriptor are compared."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .picture import Floats

BLOCK_NUMBERS = 1 << 17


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
    """The straight-line distance, summed from the differences themselves.

    The usual expansion into dot products loses distances that are tiny beside the vectors, as Hu's are,
    and does not give exactly 0 for a copy.
    """

    def __call__(self, queries: Floats, vectors: Floats) -> Floats:
        import faiss

        count, size = vectors.shape
        if queries.shape[1] != size:
            raise ValueError(f"cannot compare vectors of {queries.shape[1]} and {size} numbers")
        queries = np.ascontiguousarray(queries, np.float32)
        squares = np.empty((len(queries), count), np.float32)
        # A block stays in the processor's cache for every query, and bounds the copy of a strided array.
        step = max(1, BLOCK_NUMBERS // size)
        for start in range(0, count, step):
            block = np.ascontiguousarray(vectors[start : start + step], np.float32)
            for query, row in zip(queries, squares[:, start:], strict=True):
                faiss.fvec_L2sqr_ny(*map(faiss.swig_ptr, (row, query, block)), size, len(block))
        return np.sqrt(squares, out=squares)


@dataclass(frozen=True)
class WeightedParts:
    """The weighted sum of Euclidean distances between equally long parts of the vectors."""

    weights: tuple[float, ...]

    def __call__(self, queries: Floats, vectors: Floats) -> Floats:
        total = np.zeros((len(queries), len(vectors)), np.float32)
        parts = len(self.weights)
        for weight, *pair in zip(
            self.weights, np.hsplit(queries, parts), np.hsplit(vectors, parts), strict=True
        ):
            total += weight * Euclidean()(*pair)
        return total
