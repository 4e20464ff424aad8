"""From a collection's vectors and thumbnails to its groups of copies."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from retrieval.vision.picture import Floats, Picture

from .comparing import is_copy, is_same_blank
from .placing import make_signature, place
from .sketch import Sketch, make_sketch

_NEIGHBOURS = 32
_CLOSE_LOOKS = 6  # For each picture, at the neighbours that pass the cheap test best.
_POSSIBLE, _LIKELY = 0.3, 0.7  # The correlation that earns the first look, and each further one.
_EXACT_UP_TO = 20_000
_BATCH = 1_024
_CACHED_SKETCHES = 1_536  # At most 57 kB each.


def find_groups(
    ids: Sequence[int],
    vectors: Floats,
    load: Callable[[int], Picture],
    progress: Callable[[int, int], None],
) -> list[list[int]]:
    """The groups of two or more ids that are copies of each other, directly or through a third.

    `vectors` is (n, d), of unit length. `load` gives an id's thumbnail. `progress` is told how many
    of the n are done. Groups, and the ids in them, are in ascending order.
    """
    from scipy.cluster.hierarchy import DisjointSet

    @lru_cache(_CACHED_SKETCHES)
    def sketch(row: int) -> Sketch:
        return make_sketch(load(int(ids[row])))

    @cache  # 800 bytes each, and it spares loading most neighbours.
    def signature(row: int) -> Floats:
        return make_signature(sketch(row))

    if len(ids) < 2:
        return []
    groups = DisjointSet(range(len(ids)))
    for row, neighbours in enumerate(_find_neighbours(vectors)):
        others = [other for other in neighbours.tolist() if other >= 0 and not groups.connected(row, other)]
        if others and sketch(row).is_blank:
            for other in others:
                if is_same_blank(sketch(row), sketch(other)):
                    groups.merge(row, other)
        elif others:
            placed = zip(
                place(sketch(row), np.stack([signature(other) for other in others])), others, strict=True
            )
            looks = 0
            for (score, mirrored, placement), other in sorted(placed, key=lambda pair: -pair[0][0]):
                if score < (_LIKELY if looks else _POSSIBLE) or looks == _CLOSE_LOOKS:
                    break
                if groups.connected(row, other):
                    continue
                if is_copy(sketch(row), sketch(other).mirror() if mirrored else sketch(other), placement):
                    groups.merge(row, other)
                else:
                    looks += 1
        if (row + 1) % 100 == 0 or row + 1 == len(ids):
            progress(row + 1, len(ids))
    return sorted(sorted(int(ids[row]) for row in group) for group in groups.subsets() if len(group) > 1)


def _find_neighbours(vectors: Floats) -> Iterator[NDArray[np.int64]]:
    """Each row's nearest rows, itself among them; -1 fills the places for which there is none."""
    import faiss

    vectors = np.ascontiguousarray(vectors, np.float32)
    count, size = vectors.shape
    if count <= _EXACT_UP_TO:
        index = faiss.index_factory(size, "Flat")
    else:
        index = faiss.index_factory(size, f"IVF{round(count**0.5)},Flat")
        lists = faiss.extract_index_ivf(index)
        lists.nprobe, lists.cp.max_points_per_centroid = 8, 64
        index.train(vectors)
    index.add(vectors)
    for start in range(0, count, _BATCH):
        yield from index.search(vectors[start : start + _BATCH], _NEIGHBOURS + 1)[1]
