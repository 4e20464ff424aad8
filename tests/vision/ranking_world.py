"""Small made-up collections for the tests of ranking."""

import numpy as np

from retrieval.vision.descriptor import Aspect, Descriptor
from retrieval.vision.distances import Cosine, Euclidean
from retrieval.vision.method import Fusion, Method
from retrieval.vision.ranking import ArraySpace, Query
from retrieval.vision.ranking.whitening import unit

PLAIN = Method("plain", "", "", {"dinov2": 1})
RERANKED = Method("reranked", "", "", {"dinov2": 1}, Fusion.CALIBRATED, rerank=True)
MIXED = Method("mixed", "", "", {"dinov2": 2, "palette": 1}, Fusion.CALIBRATED, rerank=True)


def space(name, matrix, ids=None, keys=None, kind=ArraySpace, standardised=False):
    """Spaces named after a model hold content and use cosine; the others colour, and Euclidean."""
    matrix = np.asarray(matrix, np.float32)
    learned = name in ("dinov2", "siglip2")
    aspect, distance = (Aspect.CONTENT, Cosine()) if learned else (Aspect.COLOUR, Euclidean())
    descriptor = Descriptor(
        name, 1, aspect, "", matrix.shape[1], None, distance, standardised, name if learned else None
    )
    ids = np.arange(len(matrix)) if ids is None else np.asarray(ids)
    keys = ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) if keys is None else keys
    return kind(descriptor, ids, np.asarray(keys, np.uint64), matrix)


def blobs(count, categories=10, noise=1.0, size=32, seed=0):
    """Unit vectors scattered about one centre for each category, and their labels."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % categories
    vectors = rng.normal(size=(categories, size))[labels] + noise * rng.normal(size=(count, size))
    return unit(vectors.astype(np.float32)), labels


def world(count, kind=ArraySpace, **options):
    vectors, _ = blobs(count, **options)
    colours = np.random.default_rng(1).random((count, 6))
    return {"dinov2": space("dinov2", vectors, kind=kind), "palette": space("palette", colours)}


def example(spaces, id):
    return {name: found.vectors(np.array([id]))[0] for name, found in spaces.items()}


def stored(spaces, *like, unlike=(), **more):
    return Query(
        [example(spaces, id) for id in like],
        [example(spaces, id) for id in unlike],
        exclude=np.array([*like, *unlike]),
        **more,
    )
