"""Why a picture matches."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..descriptor import Aspect
from ..method import Method
from .fusion import Fused, build_terms, to_scores
from .ids import Ids
from .query import Query
from .space import Space


class Part(NamedTuple):
    # How alike the picture is in this aspect alone, on the scale of a ranking's scores.
    likeness: float
    # This aspect's share in what sets the picture above a typical one. Shares sum to 1, or are all 0.
    share: float


def explain(query: Query, method: Method, spaces: Mapping[str, Space], ids: Ids) -> list[dict[Aspect, Part]]:
    """For each of `ids`, which every space must hold, the part of each aspect that the search compared."""
    if not len(ids):
        return []
    fused = Fused(build_terms(query, method, spaces), query.fusion(method), scan=False)
    weighted = fused.factors[:, None] * fused.term_distances(ids)
    typical = fused.factors * fused.means
    of_term = [term.space.descriptor.aspect for term in fused.terms]
    aspects = [aspect for aspect in Aspect if aspect in of_term]
    member = np.array([[found is aspect for found in of_term] for aspect in aspects], np.float32)
    distances, typical = member @ weighted, (member @ typical)[:, None]
    gains = np.maximum(typical - distances, 0)
    shares = gains / np.maximum(gains.sum(axis=0), 1e-12)
    return [
        dict(zip(aspects, map(Part, alike, share), strict=True))
        for alike, share in zip(to_scores(distances / typical).T.tolist(), shares.T.tolist(), strict=True)
    ]
