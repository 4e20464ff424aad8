"""Finding near copies among vectors, so that many copies of one picture count as one."""

import numpy as np

from ..picture import Floats
from .ids import Ids, Mask

# Lightly whitened vectors with at least this cosine are one picture to the graph.
COPY_COSINE = 0.97
BLOCK = 512
# In a sample, a crowd is looked for around each of the first PROBES pictures. It lies within CROWD_RADIUS of
# the way to the farthest pictures, or to a vector at right angles, and is at least this share and number.
PROBES = 128
CROWD_RADIUS = 0.25
CROWD_SHARE = 0.03
CROWD_SIZE = 50
# It also stands apart: half as wide a circle again holds at most this many times as many.
CROWD_FRINGE = 1.1


def find_originals(vectors: Floats, most: int, known: int) -> Ids:
    """For each unit vector, the first row that is nearly the same, as far as the `most` first originals go.

    The first `known` rows are taken to be originals.
    """
    originals, kept = np.arange(len(vectors)), np.arange(known)
    for start in range(known, len(vectors), BLOCK):
        rows = np.arange(start, min(start + BLOCK, len(vectors)))
        others = np.concatenate([kept, rows])
        near = vectors[rows] @ vectors[others].T >= COPY_COSINE
        originals[rows] = np.minimum(rows, np.where(near.any(axis=1), others[near.argmax(axis=1)], rows))
        while (originals[originals[rows]] != originals[rows]).any():
            originals[rows] = originals[originals[rows]]
        kept = others[originals[others] == others]
        if len(kept) > most:
            return originals[: kept[most]]
    return originals


def thin_crowds(sample: Floats) -> Mask:
    """Which rows of a random sample are left when each crowd of near copies is reduced to one."""
    kept = np.ones(len(sample), bool)
    if len(sample) < CROWD_SIZE:
        return kept
    centred = sample - sample.mean(axis=0)
    lengths = np.vecdot(centred, centred)
    squares = lengths[:PROBES, None] + lengths - 2 * centred[:PROBES] @ centred.T
    farthest = np.quantile(squares, 0.995, axis=1, keepdims=True)
    limits = CROWD_RADIUS**2 * np.minimum(farthest, 2 * np.vecdot(sample, sample).mean())
    inner, outer = (squares <= limits).sum(axis=1), squares <= 1.5**2 * limits
    crowded = inner >= np.maximum(
        max(CROWD_SHARE * len(sample), CROWD_SIZE), outer.sum(axis=1) / CROWD_FRINGE
    )
    for probe in np.flatnonzero(crowded):
        if kept[probe]:
            kept[outer[probe]] = False
            kept[probe] = True
    return kept
