"""Ranking by how pictures hang together around the query. No graph outlives the search."""

from collections.abc import Mapping

import numpy as np

from ..method import Method
from ..picture import Floats
from .diffusion import graph, smooth, spread
from .embedding import embed
from .fusion import Fused, stacked
from .pool import Pool
from .query import Query
from .space import Ids, Space

# The shortlist is the query's nearest pictures, filled up with those of the expanded query.
NEAREST = 100
SHORTLIST = 420
# How many of the nearest pictures expand the query.
EXPANSION = 15
# A picture is taken for a copy if it is this near, where a typical one is at 1 ...
COPY_DISTANCE = 0.08
# ... or this much nearer than the query's COPY_RIVAL-th nearest.
COPY_LEAD = 0.6
COPY_RIVAL = 5
# This many direct matches lead the results for a region, whose source is unlike its neighbours.
REGION_MATCHES = 5
UNLIKE_WEIGHT = 0.5


def rerank(
    query: Query, method: Method, spaces: Mapping[str, Space], pool: Pool, direct: Fused, count: int
) -> tuple[Ids, Floats]:
    """The first `count` pictures, and the direct distances by which to score those places."""
    near, distances = pool.nearest(direct, NEAREST, NEAREST)
    ids = near
    if len(near) < pool.total:
        terms = [term.expanded(near[:EXPANSION]) for term in direct.terms]
        expanded = Fused(terms, method.fusion, scan=pool.scanned)
        further, _ = pool.nearest(expanded, max(count, SHORTLIST) - NEAREST, SHORTLIST - NEAREST, skip=near)
        ids = np.concatenate([near, further])
    relevance = _relevance(query, method, spaces, ids[:SHORTLIST])
    relevance[: _certain(query, distances)] = np.inf
    ids[:SHORTLIST] = ids[np.argsort(-relevance, kind="stable")]
    if count > NEAREST:
        distances = np.concatenate([distances, direct.distances(further)])
        distances[NEAREST:SHORTLIST].sort()
    return ids[:count], distances[:count]


def _certain(query: Query, distances: Floats) -> int:
    """How many of the nearest pictures keep their places, whatever the graph says."""
    rival = distances[min(COPY_RIVAL, len(distances)) - 1]
    copies = int((distances <= max(COPY_DISTANCE, COPY_LEAD * rival)).sum())
    return max(copies, REGION_MATCHES * query.region)


def _relevance(query: Query, method: Method, spaces: Mapping[str, Space], ids: Ids) -> Floats:
    examples = [*query.like, *query.unlike]
    vectors = embed(
        method, spaces, lambda name: np.vstack([stacked(examples, name), spaces[name].vectors(ids)])
    )
    seeds = np.zeros(len(vectors), np.float32)
    seeds[: len(query.like)] = 1
    seeds[len(query.like) : len(examples)] = -UNLIKE_WEIGHT
    return spread(graph(smooth(vectors)), seeds)[len(examples) :]
