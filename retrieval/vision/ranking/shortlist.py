"""The pictures that are re-ranked: the query's nearest, and those of the query with its best matches."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..picture import Floats
from .crowds import find_originals
from .fusion import Fused
from .ids import Ids
from .pool import TIER_GROWTH, Pool

# So many different pictures are the query's nearest, and so many are there with those of the expanded query.
NEAREST = 100
SHORTLIST = 420
# How many of the nearest pictures expand the query.
EXPANSION = 15
# Where over this share of the places go to copies, the list is drawn again, longer, up to so many pictures.
COPIES_SHARE = 0.25
LONGEST = 10_000


@dataclass(frozen=True, eq=False)
class Shortlist:
    """Pictures, the nearest first. Near copies share one node of the graph."""

    ids: Ids
    # Each picture's node, each node's first picture as a position in `ids`, and each node's vector.
    nodes: Ids
    firsts: Ids
    vectors: Floats

    def extend(self, pool: Pool, fused: Fused, size: int, embed: Callable[[Ids], Floats]) -> "Shortlist":
        """This list with the nearest other pictures, up to `size` nodes."""
        known = len(self.firsts)
        depth = count = size - known
        while True:
            found, _ = pool.nearest(fused, count, depth, skip=self.ids)
            vectors = np.vstack([self.vectors, embed(found)])
            originals = find_originals(vectors, size, known)
            rows, nodes = np.unique(originals, return_inverse=True)
            if len(rows) >= size - COPIES_SHARE * depth or len(found) < count or count >= LONGEST:
                break
            count = min(count * TIER_GROWTH, LONGEST)
        return Shortlist(
            np.concatenate([self.ids, found[: len(nodes) - known]]),
            np.concatenate([self.nodes, nodes[known:]]),
            np.concatenate([self.firsts, rows[known:] - known + len(self.ids)]),
            vectors[rows],
        )


def draw_shortlist(pool: Pool, direct: Fused, embed: Callable[[Ids], Floats]) -> tuple[Shortlist, Fused]:
    """The shortlist, and the expanded query, which orders every other picture."""
    none = np.empty(0, np.int64)
    nearest = Shortlist(none, none, none, embed(none)).extend(pool, direct, NEAREST, embed)
    if len(nearest.ids) in (0, pool.size):
        return nearest, direct
    matches = nearest.ids[nearest.firsts[:EXPANSION]]
    expanded = Fused([term.expand(matches) for term in direct.terms], direct.fusion, scan=pool.scanned)
    return nearest.extend(pool, expanded, SHORTLIST, embed), expanded
