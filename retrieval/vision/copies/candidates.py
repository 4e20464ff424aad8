"""Which pictures lie near enough in the vectors for their pixels to be worth comparing."""

import numpy as np
from numpy.typing import NDArray

from retrieval.vision.picture import Floats
from retrieval.vision.ranking.neighbours import search_own

# Distances are 1 - cosine. A picture's reach is the distance to the last of its neighbours.
_NEIGHBOURS = 16
_STANDS_OUT = 0.4  # The share of two pictures' reach within which they are always compared.
_VERY_NEAR = 0.02  # Many copies of one picture fill its reach, so that none of them stands out.
# Nor does a copy of a texture or silhouette stand out among others of its kind. To look for those
# in every crowd of a large collection would take too long, so the nearest pairs get a fixed allowance.
SPARE_LOOKS = 1_000
_NEAR = 0.36
_FEW = 100  # So few pictures say too little about what is near: all their neighbours are compared.
_EXACT_UP_TO = 20_000


def find_candidates(vectors: Floats, spare_looks: int = SPARE_LOOKS) -> dict[int, list[int]]:
    """For each row of (n, d) unit vectors that may have copies, the rows that may be those.

    Rows that are linked follow each other, so that a small cache of their pixels is enough.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(vectors)
    if count < 2:
        return {}
    distances, neighbours = _find_neighbours(vectors)
    wanted = (neighbours >= 0) & (neighbours != np.arange(count)[:, None])
    if count > _FEW:
        reach = np.where(wanted, distances, 0).max(axis=1).clip(0)
        clear = distances < np.maximum(_STANDS_OUT * np.sqrt(reach[:, None] * reach[neighbours]), _VERY_NEAR)
        nearest = np.sort(np.where(wanted & ~clear, distances, np.inf).min(axis=1))
        near = min(_NEAR, nearest[spare_looks]) if spare_looks < count else _NEAR
        wanted &= clear | (distances < near)
    links = coo_array((wanted[wanted], (wanted.nonzero()[0], neighbours[wanted])), shape=(count, count))
    order = np.argsort(connected_components(links, directed=False)[1], kind="stable")
    return {row: neighbours[row, wanted[row]].tolist() for row in order[wanted.any(axis=1)[order]].tolist()}


def _find_neighbours(vectors: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """Each row's distances to its nearest rows, itself among them, and those rows; -1 where there is none."""
    import faiss

    vectors = np.ascontiguousarray(vectors, np.float32)
    count, size = vectors.shape
    if count <= _EXACT_UP_TO:
        squares, neighbours = faiss.knn(vectors, vectors, _NEIGHBOURS + 1)
    else:
        index = faiss.index_factory(size, f"IVF{round(count**0.5)},Flat")
        index.nprobe, index.cp.max_points_per_centroid = 8, 64
        index.train(vectors)
        index.add(vectors)
        squares, neighbours = search_own(index, vectors, _NEIGHBOURS + 1)
    return squares / 2, neighbours
