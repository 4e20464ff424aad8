"""Distances that allow for how pictures hang together around the query. No graph outlives the search."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from ..method import Method
from ..picture import Floats
from . import relevance
from .embedding import embed
from .fusion import Fused
from .ids import Ids, smallest
from .pool import Pool
from .query import Query
from .shortlist import SHORTLIST, Shortlist, draw_shortlist
from .space import Space
from .whitening import Whitening

# A picture is taken for a copy of the query if it is this near, where a typical one is at 1 ...
COPY_DISTANCE = 0.08
# ... or this much nearer than the query's COPY_RIVAL-th nearest.
COPY_LEAD = 0.6
COPY_RIVAL = 5
# Relevance is put on the scale of distances by straight lines, which meet that scale at these places.
ANCHORS = (0, 4, 16, 64, 256, SHORTLIST)


class Reranked:
    """One search's distance for every picture: by the graph within the shortlist, and greater beyond it."""

    def __init__(
        self, query: Query, method: Method, spaces: Mapping[str, Space], pool: Pool, direct: Fused
    ) -> None:
        self._pool = pool
        shortlist, self._expanded = draw_shortlist(pool, direct, partial(embed, method, spaces, []))
        ids, distances = shortlist.ids, direct.distances(shortlist.ids)
        self._edge = self._shift = 0.0
        if len(ids):
            own = distances[shortlist.firsts]
            moved = _to_distances(_weigh(query, method, spaces, shortlist), own)
            # Near copies share their neighbours' part. Copies of the query have none.
            shared = moved[shortlist.nodes] + (distances - own[shortlist.nodes])
            distances = np.where(distances <= COPY_DISTANCE, distances, np.maximum(shared, distances.min()))
            self._edge = float(distances.max())
            self._shift = max(self._edge - float(self._expanded.distances(ids[-1:])[0]), 0)
        order = smallest(distances, pool.get_keys(ids))
        self._ids, self._distances = ids[order], distances[order].astype(np.float32)

    def nearest(self, count: int) -> tuple[Ids, Floats]:
        """The first `count` pictures, with their distances."""
        if count <= len(self._ids):
            return self._ids[:count], self._distances[:count]
        ids, distances = self._pool.nearest(self._expanded, count - len(self._ids), SHORTLIST, skip=self._ids)
        return np.concatenate([self._ids, ids]), np.concatenate(
            [self._distances, self._put_behind(distances)]
        )

    def distances(self, ids: Ids) -> Floats:
        listed = dict(zip(self._ids.tolist(), self._distances, strict=True))
        beyond = self._put_behind(self._expanded.distances(ids))
        return np.array(list(map(listed.get, ids.tolist(), beyond)), np.float32)

    def _put_behind(self, expanded: Floats) -> Floats:
        return np.maximum(expanded + self._shift, self._edge)


def _weigh(query: Query, method: Method, spaces: Mapping[str, Space], shortlist: Shortlist) -> Floats:
    examples = embed(method, spaces, [*query.like, *query.unlike], shortlist.ids[:0])
    vectors = np.vstack([examples, shortlist.vectors])
    if len(examples) > 1:
        return relevance.weigh_by_marks(vectors, len(query.like), len(query.unlike))
    nearest = shortlist.ids[shortlist.firsts[: relevance.DETAILED]]
    details = embed(method, spaces, query.like, nearest, Whitening.detail)
    return relevance.weigh_by_example(vectors, details[1:] @ details[0], region=query.region)


def _to_distances(weights: Floats, direct: Floats) -> Floats:
    """Each node's relevance on the scale of the direct distances. Copies of the query keep theirs."""
    others = direct > max(COPY_DISTANCE, COPY_LEAD * direct[:COPY_RIVAL].max())
    distances = direct.copy()
    if others.any():
        anchors = np.minimum(ANCHORS, others.sum() - 1)
        remoteness = -weights[others]
        distances[others] = np.interp(
            remoteness, np.sort(remoteness)[anchors], np.sort(direct[others])[anchors]
        )
    return distances
