"""Why a picture matches."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..descriptor import Aspect
from ..method import Method
from ..picture import Floats
from .fusion import Fused, build_terms, to_scores
from .ids import Ids
from .pool import Pool
from .query import Filter, Query
from .reranking import Reranked
from .space import Space

FLOAT_ERROR = 1e-5


class Part(NamedTuple):
    # How alike the picture is in this aspect alone, on the scale of a ranking's scores.
    likeness: float
    # This aspect's share in what sets the picture above a typical one. Shares sum to 1, or are all 0.
    share: float


class Explanation(NamedTuple):
    """A picture's score as the sum of three parts."""

    # What the search compared, which together gives `direct`.
    aspects: dict[Aspect, Part]
    # The picture's likeness to the query, by itself.
    direct: float
    # What "less like this" takes from a search by words or colours. Beside examples, it is in `direct`.
    unwanted: float
    # What re-ranking adds or takes, by the company that the picture keeps.
    neighbours: float

    @property
    def score(self) -> float:
        return self.direct + self.unwanted + self.neighbours

    def split_score(self, shown: float, digits: int = 6) -> dict[str, float]:
        """Rounded parts that still add up to the score shown. Keypoints account for any change to it."""
        reached = shown if abs(shown - self.score) < FLOAT_ERROR else self.score
        steered = self.direct + self.unwanted
        totals = [round(total, digits) for total in (0, self.direct, steered, reached, shown)]
        parts = (round(after - before, digits) for before, after in pairwise(totals))
        return dict(zip(("direct", "unwanted", "neighbours", "keypoints"), parts, strict=True))


def explain(
    query: Query, method: Method, spaces: Mapping[str, Space], ids: Ids, only: Filter | None = None
) -> list[Explanation]:
    """How `rank`, under the same filter, comes to the score of each of `ids`, which every space must hold."""
    if not len(ids):
        return []
    terms = build_terms(query, method, spaces)
    pool = Pool(terms, only, query.exclude, exact=False) if query.is_reranked(method) else None
    fused = Fused(terms, query.fusion(method), scan=bool(pool and pool.scanned))
    weighted = fused.factors[:, None] * fused.term_distances(ids) * fused.wanted[:, None]
    direct = to_scores(weighted.sum(axis=0))
    final = steered = to_scores(fused.distances(ids))
    if pool and pool.size:
        final = to_scores(Reranked(query, method, spaces, pool, fused).distances(ids))
    parts = np.array([direct, steered - direct, final - steered]).T.tolist()
    return [
        Explanation(each, *row) for each, row in zip(_split_by_aspect(fused, weighted), parts, strict=True)
    ]


def _split_by_aspect(fused: Fused, weighted: Floats) -> list[dict[Aspect, Part]]:
    typical = fused.factors * fused.means
    of_term = [term.space.descriptor.aspect if term.liked else None for term in fused.terms]
    aspects = [aspect for aspect in Aspect if aspect in of_term]
    member = np.array([[found is aspect for found in of_term] for aspect in aspects], np.float32)
    distances, typical = member @ weighted, (member @ typical)[:, None]
    gains = np.maximum(typical - distances, 0)
    shares = gains / np.maximum(gains.sum(axis=0), 1e-12)
    return [
        dict(zip(aspects, map(Part, alike, share), strict=True))
        for alike, share in zip(to_scores(distances / typical).T.tolist(), shares.T.tolist(), strict=True)
    ]
