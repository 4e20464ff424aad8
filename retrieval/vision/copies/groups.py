"""From a collection's keypoints, vectors and thumbnails to its groups of versions."""

from collections.abc import Callable, Mapping
from functools import lru_cache, reduce

import numpy as np

from retrieval.vision.keypoints import Keypoints, Votes
from retrieval.vision.methods import CLASSIC
from retrieval.vision.picture import Picture
from retrieval.vision.ranking import Space, unit_vectors

from .candidates import Neighbours, find_voted
from .comparing import is_version
from .overlay import MIRROR, SAME_FRAME, find_transform

_MISSES = 4  # After so many of its voted candidates have failed, a picture's others are passed over.
_CACHED_PICTURES = 128  # At most 0.7 MB each.


def find_copies(
    hashes: Mapping[int, str],
    spaces: Mapping[str, Space],
    vote: Callable[[Keypoints], Votes],
    read_points: Callable[[int], Keypoints | None],
    load: Callable[[str], Picture | None],
    progress: Callable[[int, int], None],
) -> list[list[int]]:
    """The groups of two or more ids that are versions of each other, directly or through a third.

    `hashes` gives each id's content hash, `spaces` the classic vectors, and `load` the thumbnail for a hash.
    Ids with one hash are grouped even if they have nothing else. Groups, and the ids in them, ascend.
    """
    from scipy.cluster.hierarchy import DisjointSet

    described = reduce(np.intersect1d, (spaces[name].ids for name in CLASSIC.weights))
    # One id stands for each file: a described one, if there is any.
    chosen = {hashes[pk]: pk for pk in (*hashes, *described.tolist()) if pk in hashes}
    ids = [chosen[content] for content in sorted(chosen)]
    with_vectors = np.array(ids, np.int64)[np.isin(ids, described)]
    neighbours = Neighbours(with_vectors, unit_vectors(CLASSIC, spaces, with_vectors))
    groups, load = DisjointSet(hashes), lru_cache(_CACHED_PICTURES)(load)
    tried: set[tuple[int, int, bool]] = set()
    for pk, content in hashes.items():
        groups.merge(pk, chosen[content])

    def join(pk: int, other: int, points: Keypoints | None, plain: bool) -> bool:
        """Groups the two if they are versions. With `plain`, they are also tried frame on frame."""
        if groups.connected(pk, other):
            return True
        if (pair := (min(pk, other), max(pk, other), plain)) in tried:
            tried.remove(pair)  # Each of the two asks once.
            return False
        tried.add(pair)
        transforms = [SAME_FRAME, MIRROR] if plain else []
        if (
            points
            and (theirs := read_points(other))
            and (found := find_transform(points, theirs)) is not None
        ):
            transforms.insert(0, found)
        if not transforms or not (first := load(hashes[pk])) or not (second := load(hashes[other])):
            return False
        return any(is_version(first, second, each) for each in transforms) and groups.merge(pk, other)

    for done, pk in enumerate(ids, 1):
        points, misses = read_points(pk), 0
        near = neighbours.find(pk, len(points or ()))
        for other in near:
            join(pk, other, points, plain=True)
        voted = (
            [chosen[hashes[each]] for each in find_voted(points, vote) if each in hashes] if points else []
        )
        for other in dict.fromkeys(voted):
            misses += other not in near and not join(pk, other, points, plain=False)
            if misses == _MISSES:
                break
        if done % 100 == 0 or done == len(ids):
            progress(done, len(ids))
    return sorted(sorted(group) for group in groups.subsets() if len(group) > 1)
