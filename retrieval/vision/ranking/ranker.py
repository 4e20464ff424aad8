"""Ranking a collection for a query."""

from collections.abc import Mapping

import numpy as np

from ..method import Method
from .fusion import Fused, likeness, needs, terms_of
from .pool import Pool
from .query import Query, Ranking
from .reranking import rerank
from .space import Ids, Space

# How deep indexes are first asked, where nothing is re-ranked.
FIRST_DEPTH = 400


def rank(
    query: Query, method: Method, spaces: Mapping[str, Space], count: int | None, allowed: Ids | None = None
) -> Ranking:
    """The first `count` pictures, or all of them, exactly, for None.

    Only pictures that are in `allowed` and in every space that the query `needs` take part.
    A shorter ranking is always the start of a longer one.
    """
    nothing = Ranking(np.empty(0, np.int64), np.empty(0, np.float32), 0)
    names = needs(
        method, examples=bool(query.like), text=query.text is not None, colours=query.colours is not None
    )
    if any(not len(spaces[name].ids) for name in names):
        return nothing
    terms = terms_of(query, method, spaces)
    pool = Pool(terms, allowed, query.exclude, exact=count is None)
    if not pool.total:
        return nothing
    count = pool.total if count is None else min(count, pool.total)
    direct = Fused(terms, query.fusion(method), scan=pool.scanned)
    if method.rerank and query.examples_only:
        ids, distances = rerank(query, method, spaces, pool, direct, count)
    else:
        ids, distances = pool.nearest(direct, count, FIRST_DEPTH)
    return Ranking(ids, np.minimum.accumulate(likeness(distances)), pool.total)
