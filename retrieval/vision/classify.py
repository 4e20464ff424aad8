"""Tidying a collection: suggested categories, probable mislabels, and groups to name at once.

`vectors` are unit vectors, as `ranking.unit_vectors` gives them. `labels` are integers, -1 for none.
Every result is aligned with the rows of `vectors`.
"""

from typing import NamedTuple

import numpy as np

from .picture import Floats
from .ranking import Ids
from .ranking.diffusion import graph, smooth

NONE = -1


class Suggestions(NamedTuple):
    # NONE, at confidence 0, for a picture that has a label, and for all where none has.
    labels: Ids
    confidence: Floats


class Suspicions(NamedTuple):
    # In [0, 1]; above 0.5, another category fits better than the picture's own. 0 if it is unlabelled.
    suspicion: Floats
    # The other category that fits best, or NONE.
    likelier: Ids


def suggest(vectors: Floats, labels: Ids) -> Suggestions:
    """A category for each unlabelled picture."""
    result = Suggestions(np.full(len(labels), NONE), np.zeros(len(labels), np.float32))
    known = labels != NONE
    if known.any() and not known.all():
        import faiss

        similarity, found = faiss.knn(vectors[~known], vectors[known], 1, faiss.METRIC_INNER_PRODUCT)
        result.labels[~known] = labels[known][found[:, 0]]
        result.confidence[~known] = similarity[:, 0].clip(0, 1)
    return result


def mislabel_scores(vectors: Floats, labels: Ids) -> Suspicions:
    """How much each labelled picture's neighbours disagree with its label."""
    from scipy.sparse import csr_array

    result = Suspicions(np.zeros(len(labels), np.float32), np.full(len(labels), NONE))
    known = np.flatnonzero(labels != NONE)
    names, codes = np.unique(labels[known], return_inverse=True)
    if len(names) > 1:
        own = csr_array((np.ones(len(known)), (np.arange(len(known)), codes)))
        votes = graph(vectors[known]) @ own
        others = votes - votes * own
        against = others.max(axis=1).toarray()
        result.suspicion[known] = against / (against + (votes * own).sum(axis=1) + 1e-9)
        result.likelier[known] = np.where(against > 0, names[others.argmax(axis=1)], NONE)
    return result


def clusters(vectors: Floats) -> list[Ids]:
    """Tight groups, as rows of `vectors`, largest first. A picture like no other is in none."""
    from scipy.sparse.csgraph import connected_components

    if len(vectors) < 2:
        return []
    _, group = connected_components(graph(smooth(vectors)) > 0.1)
    groups = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
    return sorted((rows for rows in groups if len(rows) > 1), key=len, reverse=True)
