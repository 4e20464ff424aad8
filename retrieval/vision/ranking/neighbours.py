"""The nearest-neighbour graph of a whole collection, without comparing every pair of a large one."""

from typing import TYPE_CHECKING

import numpy as np

from ..picture import Floats
from .space import Ids

if TYPE_CHECKING:
    from scipy.sparse import csr_array

EXACT_UP_TO = 4096
CELL_SIZE = 256
PROBES = 8


def nearest_neighbours(vectors: Floats, among: Floats, count: int) -> tuple[Floats, Ids]:
    """For each of `vectors`, the inner products with and rows of its `count` nearest in `among`.

    Where fewer are found, the rest have row -1.
    """
    import faiss

    size = among.shape[1]
    if len(among) <= EXACT_UP_TO:
        return faiss.knn(vectors, among, count, faiss.METRIC_INNER_PRODUCT)
    cells = faiss.IndexFlatIP(size)
    index = faiss.IndexIVFFlat(cells, size, len(among) // CELL_SIZE, faiss.METRIC_INNER_PRODUCT)
    index.cp.niter, index.cp.max_points_per_centroid, index.nprobe = 5, 64, PROBES
    index.train(among)
    index.add(among)
    return index.search(vectors, count)


def neighbour_graph(vectors: Floats, count: int) -> "csr_array":
    """Symmetric edge weights between each picture and its `count` nearest; mutual ones weigh most."""
    from scipy.sparse import csr_array

    similarity, found = nearest_neighbours(vectors, vectors, count + 1)
    rows, ranks = np.nonzero((found >= 0) & (found != np.arange(len(vectors))[:, None]))
    weights = np.maximum(similarity[rows, ranks], 0.01) ** 3
    edges = csr_array((weights, (rows, found[rows, ranks])), shape=(len(vectors), len(vectors)))
    return edges.minimum(edges.T) + 0.1 * edges.maximum(edges.T)
