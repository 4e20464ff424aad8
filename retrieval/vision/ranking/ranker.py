"""Ranking a collection for a query."""

from collections.abc import Mapping

import numpy as np

from ..method import Method
from .fusion import Fused, build_terms, list_descriptors, to_scores
from .pool import Pool
from .query import Filter, Query, Ranking
from .reranking import Reranked
from .space import Space

# How deep indexes are first asked, where nothing is re-ranked.
FIRST_DEPTH = 400


def rank(
    query: Query, method: Method, spaces: Mapping[str, Space], count: int | None, only: Filter | None = None
) -> Ranking:
    """The first `count` pictures, or all of them, exactly, for None.

    Only pictures that pass the filter and are in every space that the query compares take part.
    A shorter ranking is always the start of a longer one.
    """
    nothing = Ranking(np.empty(0, np.int64), np.empty(0, np.float32))
    names = list_descriptors(
        method,
        examples=bool(query.like or query.unlike),
        text=query.text is not None,
        colours=query.colours is not None,
    )
    if any(not len(spaces[name].ids) for name in names):
        return nothing
    terms = build_terms(query, method, spaces)
    pool = Pool(terms, only, query.exclude, exact=count is None)
    if not pool.size:
        return nothing
    count = pool.size if count is None else min(count, pool.size)
    direct = Fused(terms, query.fusion(method), scan=pool.scanned)
    if query.is_reranked(method):
        ids, distances = Reranked(query, method, spaces, pool, direct).nearest(count)
    else:
        ids, distances = pool.nearest(direct, count, FIRST_DEPTH)
    # An index can overlook a picture until a later tier, where it gets the score of the one before it.
    return Ranking(ids, np.minimum.accumulate(to_scores(distances)))
