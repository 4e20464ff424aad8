"""How relevant each node of a shortlist is, given its neighbours. Values compare within one search only."""

import numpy as np

from ..picture import Floats
from .diffusion import graph, smooth, spread
from .whitening import unit

# The arguments for `diffusion`. They and DETAIL_WEIGHT are chosen by benchmarks.quality.held_out.
SMOOTHING_NEIGHBOURS = 14
GRAPH_NEIGHBOURS = 20
DAMPING = 0.97
# This many of the nearest pictures are also compared in detail, which has this weight beside the graph.
DETAILED = 30
DETAIL_WEIGHT = 1.5
# A lone right answer has no neighbours to speak for it. So the nth nearest picture falls no further than
# to place n + FALL + n * n / FALL_SCALE.
FALL = 3
FALL_SCALE = 6
# The source of a cropped picture shares its details, but often lies elsewhere in the graph. So the one most
# alike in detail stays within so many places, and for a region so many most alike lead.
SOURCE_PLACES = 5
# Marked examples fit a Gaussian process: its kernel's sharpness, its noise, and the graph's weight beside it.
KERNEL_SHARPNESS = 3
MARKING_NOISE = 0.1
GRAPH_WEIGHT = 0.04
# The graph draws no distinction below this much relevance.
UNREACHED = 1e-3


def weigh_by_example(vectors: Floats, detail: Floats, *, region: bool) -> Floats:
    """The relevance of each row after the first, the example. `detail` is the likeness of the nearest few."""
    relevance = _log_relevance(smooth(vectors, SMOOTHING_NEIGHBOURS, mutual=True), 1, 1e-9)[1:]
    relevance[: len(detail)] += DETAIL_WEIGHT * np.maximum(detail, 0)
    places = np.arange(1.0, len(relevance) + 1)
    lowest = places + FALL + places**2 / FALL_SCALE
    sources = np.argsort(-detail, kind="stable")[: SOURCE_PLACES if region else 1]
    lowest[sources] = np.minimum(lowest[sources], SOURCE_PLACES - 1)
    # Half a place earlier is just ahead of the picture that has the place now.
    relevance = np.maximum(relevance, np.interp(lowest - 0.5, places, np.sort(relevance)[::-1]))
    if region:
        relevance[sources] = relevance.max() + 1 + detail[sources]
    return relevance


def weigh_by_marks(vectors: Floats, liked: int, unliked: int) -> Floats:
    """The relevance of each row after the first ones, which are the wanted and then the unwanted examples."""
    marked = liked + unliked
    smoothed = smooth(vectors, SMOOTHING_NEIGHBOURS, mutual=True)
    between = unit(vectors + smoothed)
    kernel = np.exp(KERNEL_SHARPNESS * (between @ between[:marked].T - 1))
    # Unwanted examples share one unit of repulsion: a lone one pushes hard, a page of near misses gently.
    targets = np.repeat([1, -1 / max(unliked, 1)], [liked, unliked])
    weights = np.linalg.solve(kernel[:marked] + MARKING_NOISE * np.eye(marked), targets)
    return (kernel @ weights + GRAPH_WEIGHT * _log_relevance(smoothed, liked, UNREACHED))[marked:]


def _log_relevance(vectors: Floats, liked: int, floor: float) -> Floats:
    """The logarithm of how much relevance reaches each row from the first `liked`."""
    seeds = (np.arange(len(vectors)) < liked).astype(np.float32)
    return np.log(spread(graph(vectors, GRAPH_NEIGHBOURS), seeds, DAMPING) + floor)
