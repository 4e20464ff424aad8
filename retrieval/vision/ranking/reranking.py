"""Ranking by how pictures hang together around the query. No graph outlives the search."""

from collections.abc import Mapping

import numpy as np

from ..method import Method
from ..picture import Floats
from .diffusion import graph, smooth, spread
from .embedding import embed
from .fusion import Fused
from .ids import Ids
from .pool import Pool
from .query import Query
from .space import Space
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
# This many of the nearest pictures are also compared in detail, which has this weight beside the graph.
DETAILED = 30
DETAIL_WEIGHT = 4
# The source of a cropped picture shares its details, but often lies elsewhere in the graph. So those most
# alike in detail are kept within the first SOURCE_PLACES: SOURCES of them, or all five for a region.
SOURCE_PLACES = 5
SOURCES = 3
# Marked examples fit a Gaussian process: its kernel's sharpness, its noise, and the graph's weight beside it.
KERNEL_SHARPNESS = 3
MARKING_NOISE = 0.1
GRAPH_WEIGHT = 0.04
# The graph draws no distinction below this much relevance.
UNREACHED = 1e-3


def rerank(
    query: Query, method: Method, spaces: Mapping[str, Space], pool: Pool, direct: Fused, count: int
) -> tuple[Ids, Floats]:
    """The first `count` pictures, and the direct distances by which to score those places."""
    ids, distances = pool.nearest(direct, NEAREST, NEAREST)
    if not len(ids) or distances[-1] <= COPY_DISTANCE:
        # Nothing but copies: the graph has nothing to add.
        return pool.nearest(direct, count, NEAREST)
    if len(ids) < pool.size:
        terms = [term.expand(ids[:EXPANSION]) for term in direct.terms]
        expanded = Fused(terms, method.fusion, scan=pool.scanned)
        further, _ = pool.nearest(expanded, max(count, SHORTLIST) - NEAREST, SHORTLIST - NEAREST, skip=ids)
        ids = np.concatenate([ids, further])
        if count > NEAREST:
            distances = np.concatenate([distances, direct.distances(further)])
            distances[NEAREST:SHORTLIST].sort()

    vectors = embed(method, spaces, [*query.like, *query.unlike], ids[:SHORTLIST])
    if len(query.like) + len(query.unlike) == 1:
        details = embed(method, spaces, query.like, ids[:DETAILED], Whitening.detail)
        places = _places_by_example(
            vectors, details[1:] @ details[0], SOURCE_PLACES if query.region else SOURCES
        )
    else:
        places = _places_by_marks(vectors, len(query.like), len(query.unlike))
    places[: _count_copies(distances)] = -1
    ids[:SHORTLIST] = ids[np.argsort(places, kind="stable")]
    return ids[:count], distances[:count]


def _count_copies(distances: Floats) -> int:
    """How many of the nearest pictures keep their places, whatever the graph says."""
    rival = distances[min(COPY_RIVAL, len(distances)) - 1]
    return int((distances[:NEAREST] <= max(COPY_DISTANCE, COPY_LEAD * rival)).sum())


def _places_by_example(vectors: Floats, detail: Floats, kept: int) -> Floats:
    """A place for each row after the first, the example. `detail` is the likeness of the nearest few."""
    relevance = _log_relevance(smooth(vectors), 1, 1e-9)[1:]
    relevance[: len(detail)] += DETAIL_WEIGHT * np.maximum(detail, 0)
    places = _places(relevance)
    sources = np.argsort(-detail, kind="stable")[:kept]
    # Fractions put them, in order, just ahead of the first place that could push one of them out.
    places[sources] = np.minimum(places[sources], SOURCE_PLACES - kept - 1 / np.arange(2, len(sources) + 2))
    return places


def _places_by_marks(vectors: Floats, liked: int, unliked: int) -> Floats:
    """A place for each row after the first ones, which are the wanted and then the unwanted examples."""
    marked = liked + unliked
    smoothed = smooth(vectors)
    between = unit(vectors + smoothed)
    kernel = np.exp(KERNEL_SHARPNESS * (between @ between[:marked].T - 1))
    # Unwanted examples share one unit of repulsion: a lone one pushes hard, a page of near misses gently.
    targets = np.repeat([1, -1 / max(unliked, 1)], [liked, unliked])
    weights = np.linalg.solve(kernel[:marked] + MARKING_NOISE * np.eye(marked), targets)
    return _places((kernel @ weights + GRAPH_WEIGHT * _log_relevance(smoothed, liked, UNREACHED))[marked:])


def _log_relevance(vectors: Floats, liked: int, floor: float) -> Floats:
    """The logarithm of how much relevance reaches each row from the first `liked`."""
    return np.log(spread(graph(vectors), (np.arange(len(vectors)) < liked).astype(np.float32)) + floor)


def _places(relevance: Floats) -> Floats:
    return np.argsort(np.argsort(-relevance, kind="stable")).astype(np.float32)
