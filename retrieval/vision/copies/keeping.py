"""From a set of look-alikes to groups, each in order of merit and with its redundant pictures."""

from collections import deque
from collections.abc import Callable, Mapping

import numpy as np

from retrieval.vision.picture import Floats, Picture, resize

from .verdicts import Verdict

# Each picture is judged against so many of those that stay, the nearest first, so that the work on a
# long burst or a pile of forms grows with their number and not with its square.
_RIVALS = 3

# Each file in order of merit, and the file that makes it redundant, if any.
Ranking = dict[str, str | None]


def make_miniature(picture: Picture | None) -> Floats:
    """Enough of a picture to tell which of its look-alikes is nearest."""
    return resize(picture.rgb, 24, 24).astype(np.float32).ravel() if picture else np.zeros(1728, np.float32)


def rank_versions(miniatures: Mapping[str, Floats], judge: Callable[[str, str], Verdict]) -> list[Ranking]:
    """Splits files into groups, of one or more. Giving the likeliest to stay first saves work.

    Being redundant does not carry over a third file: each is judged against the very one that stays.
    """
    from scipy.cluster.hierarchy import DisjointSet

    files, matrix = list(miniatures), np.stack(list(miniatures.values()))
    lengths = np.square(matrix).sum(axis=1)
    groups, waiting = DisjointSet(range(len(files))), deque((row, True) for row in range(len(files)))
    copies: dict[int, list[int]] = {}  # For each that stays.
    while waiting:
        row, may_replace = waiting.popleft()
        distances, staying = lengths - 2 * (matrix @ matrix[row]), np.array(list(copies), int)
        copies[row] = []
        for rival in staying[np.argsort(distances[staying], kind="stable")[:_RIVALS]].tolist():
            verdict = judge(files[rival], files[row])
            if verdict.related:
                groups.merge(rival, row)
            if verdict.redundant and (verdict.better or may_replace):
                kept, spare = (rival, row) if verdict.better else (row, rival)
                # Its own copies are judged again. They replace none, so that this comes to an end.
                waiting.extend((each, False) for each in copies.pop(spare))
                copies[kept].append(spare)
                if spare == row:
                    break

    rankings = []
    for group in groups.subsets():
        best, *others = sorted(group & copies.keys())
        for n, other in enumerate(others):
            if not judge(files[best], files[other]).better:
                best, others[n] = other, best
        ranking: Ranking = {}
        for kept in (best, *sorted(others)):
            ranking |= {files[kept]: None} | {files[row]: files[kept] for row in sorted(copies[kept])}
        rankings.append(ranking)
    return rankings
