"""Each vector's nearest others: by every pair among a few, through an index among many."""

from typing import Any

import numpy as np

from ..picture import Floats
from .ids import Ids
from .space import BLOCK_ROWS

ROW_BITS = 11
EXACT_UP_TO = 1 << ROW_BITS
CELL_SIZE = 128
PROBES = 8


def neighbours(vectors: Floats, count: int) -> tuple[Floats, Ids]:
    """For each of more than `count` unit vectors, the cosines with and rows of its nearest others."""
    return (_by_pairs if len(vectors) <= EXACT_UP_TO else _by_index)(vectors, count)


def search_own(index: Any, vectors: Floats, count: int) -> tuple[Floats, Ids]:
    """Searches an inverted file for its own vectors, cell by cell, so that they stay in the cache."""
    from faiss.contrib.inspect_tools import get_invlist

    values, found = np.empty((len(vectors), count), np.float32), np.empty((len(vectors), count), np.int64)
    by_cell = np.concatenate([get_invlist(index.invlists, cell)[0] for cell in range(index.nlist)])
    for rows in np.array_split(by_cell, len(vectors) // BLOCK_ROWS + 1):
        values[rows], found[rows] = index.search(vectors[rows], count)
    return values, found


def _by_pairs(vectors: Floats, count: int) -> tuple[Floats, Ids]:
    # One integer holds a cosine above a row number. Sorting those is several times
    # faster than argpartition, and gives ties to the earlier row.
    rows = np.arange(len(vectors), dtype=np.int32)
    scale = -(1 << (30 - ROW_BITS))
    cosines = vectors @ vectors.T
    packed = np.multiply(cosines, scale, out=cosines).astype(np.int32)
    packed <<= ROW_BITS
    packed |= rows
    np.fill_diagonal(packed, np.iinfo(np.int32).max)
    packed.partition(count, axis=1)
    nearest = np.sort(packed[:, :count], axis=1)
    return (nearest >> ROW_BITS).astype(np.float32) / scale, (nearest & (EXACT_UP_TO - 1)).astype(np.int64)


def _by_index(vectors: Floats, count: int) -> tuple[Floats, Ids]:
    import faiss

    total, size = vectors.shape
    cells = faiss.IndexFlatIP(size)
    index = faiss.IndexIVFFlat(cells, size, total // CELL_SIZE, faiss.METRIC_INNER_PRODUCT)
    index.cp.niter, index.cp.max_points_per_centroid, index.nprobe = 5, 40, PROBES
    index.train(vectors)
    index.add(vectors)
    cosines, found = search_own(index, vectors, count + 1)
    rows = np.arange(total)[:, None]
    # The vector itself goes last and is dropped; a neighbour that was not found gets the lowest cosine.
    cosines = np.where(found == rows, -2, np.maximum(cosines, -1))
    best = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
    return cosines[rows, best], np.where(found < 0, rows, found)[rows, best]
