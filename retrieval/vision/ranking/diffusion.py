"""Spreading a query's relevance over the neighbourhood graph of its shortlist."""

import numpy as np

from ..picture import Floats


def diffuse(vectors: Floats, seeds: Floats) -> Floats:
    similarity = vectors @ vectors.T
    np.fill_diagonal(similarity, -1)
    k = min(10, len(vectors) - 1)
    edges = np.where(
        similarity >= np.partition(similarity, -k)[:, -k, None], np.maximum(similarity, 0) ** 3, 0
    )
    edges = edges + edges.T
    scale = 1 / np.sqrt(edges.sum(axis=1) + 1e-9)
    relevance = seeds
    for _ in range(20):
        relevance = seeds + 0.8 * scale * (edges @ (scale * relevance))
    return relevance
