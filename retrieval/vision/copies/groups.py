"""From a collection's vectors and thumbnails to its groups of copies."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache, reduce

import numpy as np

from retrieval.vision.classic import CLASSIC_WEIGHTS
from retrieval.vision.method import Fusion, Method
from retrieval.vision.methods import CLASSIC, OURS
from retrieval.vision.picture import Floats, Picture
from retrieval.vision.ranking import Space, unit_vectors

from .candidates import SPARE_LOOKS, find_candidates
from .comparing import is_copy, is_same_blank
from .placing import make_signature, place
from .sketch import Sketch, make_sketch

# A copy stays near its original in both kinds of vector, and another picture seldom does.
_WITH_MODEL = Method("copies", "Copies", OURS, {"dinov2": 1.0, **CLASSIC_WEIGHTS}, Fusion.CALIBRATED)

_CLOSE_LOOKS = 6  # For each picture, at the neighbours that pass the cheap test best.
_POSSIBLE, _LIKELY = 0.3, 0.7  # The correlation that earns the first look, and each further one.
_CACHED_SKETCHES = 1_536  # At most 57 kB each.


def choose_method(learned: bool) -> Method:
    """The vectors in which to look for copies, with DINOv2's or without."""
    return _WITH_MODEL if learned else CLASSIC


def find_copies(
    hashes: Mapping[int, str],
    method: Method,
    spaces: Mapping[str, Space],
    load: Callable[[str], Picture | None],
    progress: Callable[[int, int], None],
    spare_looks: int = SPARE_LOOKS,
) -> list[list[int]]:
    """The groups of two or more ids that are copies of each other, directly or through a third.

    `hashes` gives each id's content hash, and `load` the thumbnail for a hash. Ids with one hash are
    grouped even if they have no vectors or `load` gives None. Groups, and the ids in them, ascend.
    """
    files = defaultdict(list)
    for pk, content in hashes.items():
        files[content].append(pk)
    described = reduce(np.intersect1d, (spaces[name].ids for name in method.weights))
    chosen = {hashes[pk]: pk for pk in described.tolist() if pk in hashes}
    contents = sorted(chosen)
    vectors = unit_vectors(method, spaces, np.array([chosen[content] for content in contents], np.int64))
    confirmed = confirm(find_candidates(vectors, spare_looks), lambda row: load(contents[row]), progress)
    groups = [[pk for row in rows for pk in files.pop(contents[row])] for rows in confirmed]
    return sorted(sorted(group) for group in (*groups, *files.values()) if len(group) > 1)


def confirm(
    candidates: Mapping[int, Iterable[int]],
    load: Callable[[int], Picture | None],
    progress: Callable[[int, int], None],
) -> list[list[int]]:
    """The groups of rows whose pixels bear the candidates out. No other row is loaded."""
    from scipy.cluster.hierarchy import DisjointSet

    @lru_cache(_CACHED_SKETCHES)
    def sketch(row: int) -> Sketch | None:
        picture = load(row)
        return make_sketch(picture) if picture else None

    @cache  # 800 bytes each, and it spares loading most neighbours.
    def signature(row: int) -> Floats | None:
        return make_signature(found) if (found := sketch(row)) else None

    def compare(row: int, first: Sketch, others: list[int]) -> None:
        if first.is_blank:
            for other in others:
                if (second := sketch(other)) and is_same_blank(first, second):
                    groups.merge(row, other)
            return
        signatures = {other: found for other in others if (found := signature(other)) is not None}
        if not signatures:
            return
        placed = zip(place(first, np.stack(list(signatures.values()))), signatures, strict=True)
        looks = 0
        for (score, mirrored, placement), other in sorted(placed, key=lambda pair: -pair[0][0]):
            if score < (_LIKELY if looks else _POSSIBLE) or looks == _CLOSE_LOOKS:
                return
            if groups.connected(row, other) or not (second := sketch(other)):
                continue
            if is_copy(first, second.mirror() if mirrored else second, placement):
                groups.merge(row, other)
            else:
                looks += 1

    groups = DisjointSet(set(candidates).union(*candidates.values()))
    for done, (row, near) in enumerate(candidates.items(), 1):
        others = [other for other in near if not groups.connected(row, other)]
        if others and (first := sketch(row)):
            compare(row, first, others)
        if done % 100 == 0 or done == len(candidates):
            progress(done, len(candidates))
    return sorted(sorted(group) for group in groups.subsets() if len(group) > 1)
