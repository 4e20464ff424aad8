"""Ranking a collection: direct distances first, then a closer look at the best few hundred."""

from collections.abc import Iterator, Mapping
from functools import reduce

import numpy as np

from ..method import Method
from ..picture import Floats
from .diffusion import diffuse
from .embedding import embed
from .fusion import Fused, likeness, needs, stacked, terms_of
from .query import Query, Ranking
from .space import Ids, Space, smallest

SHORTLIST = 400
# Each further tier of an approximate search reaches this many times deeper.
TIER_GROWTH = 4


def rank(
    query: Query, method: Method, spaces: Mapping[str, Space], count: int | None, allowed: Ids | None = None
) -> Ranking:
    """The first `count` pictures, or all of them, exactly, for None.

    Only pictures that are in `allowed` and in every space that the query `needs` take part.
    A shorter ranking is always the start of a longer one.
    """
    names = needs(
        method, examples=bool(query.like), text=query.text is not None, colours=query.colours is not None
    )
    if any(not len(spaces[name].ids) for name in names):
        return Ranking(np.empty(0, np.int64), np.empty(0, np.float32), 0)
    terms = terms_of(query, method, spaces)
    lead = terms[0].space
    pool = reduce(_within, (lead.shared_with(term.space) for term in terms[1:]), lead.ids)
    if allowed is not None:
        pool = pool[np.isin(pool, allowed)]
    excluded = _held(pool, np.unique(query.exclude))
    total = len(pool) - len(excluded)
    indexed = sum(term.weight * (1 if term.space.approximate else -1) for term in terms) > 0
    scan = count is None or not indexed
    wanted = total if count is None else min(count, total)
    fused = Fused(terms, query.fusion(method), scan=scan)

    ids, distances = np.empty(0, np.int64), np.empty(0, np.float32)
    for found in [pool] if scan else _tiers(fused, pool, len(excluded)):
        if len(ids) >= wanted:
            break
        tier = found[~np.isin(found, np.concatenate([excluded, ids]))]
        direct = fused.distances(tier)
        order = smallest(direct, lead.keys[lead.rows(tier)], max(wanted, SHORTLIST))
        tier, direct = tier[order], direct[order]
        if method.rerank and query.like and query.examples_only and not len(ids):
            tier[:SHORTLIST] = _rerank(query, method, spaces, tier[:SHORTLIST], direct[:SHORTLIST])
        ids, distances = np.concatenate([ids, tier]), np.concatenate([distances, direct])
    return Ranking(ids[:wanted], np.minimum.accumulate(likeness(distances[:wanted])), total)


def _within(ids: Ids, others: Ids) -> Ids:
    return ids if ids is others else ids[np.isin(ids, others)]


def _held(pool: Ids, ids: Ids) -> Ids:
    """Those of `ids` that are in the ascending `pool`."""
    return ids[np.searchsorted(pool, ids, "right") > np.searchsorted(pool, ids)]


def _tiers(fused: Fused, pool: Ids, spare: int) -> Iterator[Ids]:
    """Ever deeper shortlists from the indexes, at fixed depths, ending with the whole pool."""
    depth = SHORTLIST + spare
    while depth < len(pool):
        found = [
            term.space.nearest(
                term.examples[: term.liked].mean(axis=0),
                depth,
                None if len(pool) == len(term.space.ids) else pool,
            )
            for term in fused.terms
            if term.space.approximate
        ]
        yield np.unique(np.concatenate(found))
        depth *= TIER_GROWTH
    yield pool


def _rerank(query: Query, method: Method, spaces: Mapping[str, Space], ids: Ids, direct: Floats) -> Ids:
    examples = [*query.like, *query.unlike]
    vectors = embed(
        method, spaces, lambda name: np.vstack([stacked(examples, name), spaces[name].vectors(ids)])
    )
    seeds = np.zeros(len(vectors), np.float32)
    seeds[: len(query.like)] = 1
    seeds[len(query.like) : len(examples)] = -0.5
    relevance = diffuse(vectors, seeds)[len(examples) :]
    relevance[direct < 0.1] = np.inf
    return ids[np.argsort(-relevance, kind="stable")]
