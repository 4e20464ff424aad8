"""Ranking by how pictures hang together around the query. No graph outlives the search."""

from collections.abc import Mapping

import numpy as np

from ..method import Method
from ..picture import Floats
from .diffusion import graph, smooth, spread
from .embedding import embed
from .fusion import Fused
from .pool import Pool
from .query import Query
from .space import Ids, Space
from .whitening import Whitening, unit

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
# The source of a cropped picture shares its details, but often lies elsewhere in the graph. So, of the
# nearest SOURCE_CANDIDATES, those most alike in detail are kept within the first SOURCE_PLACES:
# SOURCES of them for any example, and enough to fill those places for a region.
SOURCE_CANDIDATES = 30
SOURCE_PLACES = 5
SOURCES = 3
# Marked examples fit a Gaussian process: its kernel's sharpness, its noise, and the graph's say beside it.
KERNEL_SHARPNESS = 3
MARKING_NOISE = 0.1
GRAPH_SAY = 0.04
# The graph draws no distinction below this much relevance.
UNREACHED = 1e-3


def rerank(
    query: Query, method: Method, spaces: Mapping[str, Space], pool: Pool, direct: Fused, count: int
) -> tuple[Ids, Floats]:
    """The first `count` pictures, and the direct distances by which to score those places."""
    ids, distances = pool.nearest(direct, NEAREST, NEAREST)
    if distances[-1] <= COPY_DISTANCE:
        # Nothing but copies: the graph has nothing to add.
        return pool.nearest(direct, count, NEAREST)
    if len(ids) < pool.total:
        terms = [term.expanded(ids[:EXPANSION]) for term in direct.terms]
        expanded = Fused(terms, method.fusion, scan=pool.scanned)
        further, _ = pool.nearest(expanded, max(count, SHORTLIST) - NEAREST, SHORTLIST - NEAREST, skip=ids)
        ids = np.concatenate([ids, further])
        if count > NEAREST:
            distances = np.concatenate([distances, direct.distances(further)])
            distances[NEAREST:SHORTLIST].sort()

    relevance = _relevance(query, embed(method, spaces, [*query.like, *query.unlike], ids[:SHORTLIST]))
    places = np.argsort(np.argsort(-relevance, kind="stable")).astype(np.float32)
    if len(query.like) == 1 and not query.unlike:
        details = embed(method, spaces, query.like, ids[:SOURCE_CANDIDATES], Whitening.detail)
        kept = SOURCE_PLACES if query.region else SOURCES
        sources = np.argsort(-(details[1:] @ details[0]), kind="stable")[:kept]
        latest = SOURCE_PLACES - kept - 1 / np.arange(2, len(sources) + 2)
        places[sources] = np.minimum(places[sources], latest)
    places[: _copies(distances)] = -1
    ids[:SHORTLIST] = ids[np.argsort(places, kind="stable")]
    return ids[:count], distances[:count]


def _copies(distances: Floats) -> int:
    """How many of the nearest pictures keep their places, whatever the graph says."""
    rival = distances[min(COPY_RIVAL, len(distances)) - 1]
    return int((distances[:NEAREST] <= max(COPY_DISTANCE, COPY_LEAD * rival)).sum())


def _relevance(query: Query, vectors: Floats) -> Floats:
    """A value for each row of `vectors` after the first ones, which are the query's examples."""
    marked = len(query.like) + len(query.unlike)
    wanted = (np.arange(len(vectors)) < len(query.like)).astype(np.float32)
    smoothed = smooth(vectors)
    reached = spread(graph(smoothed), wanted)[marked:]
    if marked == 1:
        return reached
    between = unit(vectors + smoothed)
    kernel = np.exp(KERNEL_SHARPNESS * (between @ between[:marked].T - 1))
    # Unwanted examples share one unit of repulsion: a lone one pushes hard, a page of near misses gently.
    targets = np.where(wanted[:marked], 1, -1 / max(len(query.unlike), 1))
    weights = np.linalg.solve(kernel[:marked] + MARKING_NOISE * np.eye(marked), targets)
    return kernel[marked:] @ weights + GRAPH_SAY * np.log(reached + UNREACHED)
