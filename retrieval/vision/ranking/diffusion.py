"""Neighbourhood graphs: smoothing vectors over one, and spreading relevance along one."""

from typing import TYPE_CHECKING

import numpy as np

from ..picture import Floats
from .neighbours import neighbours
from .whitening import unit

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SMOOTHING_ROUNDS = 2
SMOOTHING_NEIGHBOURS = 8
# How hard its neighbours together pull a vector, against its own weight of 1.
SMOOTHING_PULL = 1.5
GRAPH_NEIGHBOURS = 20
# An edge weighs 1/e as much for each such fall in cosine, and half as much at this rank.
COSINE_SCALE = 0.15
HALF_RANK = 3
# What is left of relevance after each step along the graph.
DAMPING = 0.9
STEPS = 16


def edges(vectors: Floats, count: int, *, total: float | None = None) -> "csr_array":
    """Weighted edges from each picture to its neighbours, if need be scaled to add up to `total`."""
    from scipy.sparse import csr_array

    size, count = len(vectors), min(count, len(vectors) - 1)
    cosines, rows = neighbours(vectors, count)
    weights = np.exp((cosines - 1) / COSINE_SCALE) / (1 + np.arange(count, dtype=np.float32) / HALF_RANK)
    if total is not None:
        weights *= total / weights.sum(axis=1, keepdims=True)
    return csr_array((weights.ravel(), rows.ravel(), np.arange(size + 1) * count), shape=(size, size))


def smooth(vectors: Floats) -> Floats:
    """Draw each of two or more vectors towards its neighbours, which cancels what is peculiar to it."""
    pulls = edges(vectors, SMOOTHING_NEIGHBOURS, total=SMOOTHING_PULL)
    for _ in range(SMOOTHING_ROUNDS):
        vectors = unit(vectors + pulls @ vectors)
    return vectors


def graph(vectors: Floats) -> "csr_array":
    """The symmetric neighbourhood graph, with each edge divided by the root of both ends' degrees."""
    directed = edges(vectors, GRAPH_NEIGHBOURS)
    both = directed + directed.T
    scale = both.sum(axis=1) ** -0.5
    both.data *= np.repeat(scale, np.diff(both.indptr)) * scale[both.indices]
    return both


def spread(links: "csr_array", seeds: Floats) -> Floats:
    """How much of each column of `seeds` reaches each picture."""
    reached = seeds
    for _ in range(STEPS):
        reached = seeds + DAMPING * (links @ reached)
    return reached
