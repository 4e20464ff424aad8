"""Finds the pictures worth confirming: each query point votes for those that have a point like it."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..picture import Floats
from .codes import Codes, mirror_words, nearest_words, sign
from .index import POSE_BITS, KeypointIndex, expand_ranges, pack_poses, unpack_poses
from .points import Keypoints

PROBES = 8
# A query reads no more entries than this, however large the index.
MOST_ENTRIES = 4_000_000
# In bits of 64.
RADIUS = 14
SPREAD = 9
MOST_HITS = 60_000
CHUNK = 65_536

Segment = tuple[KeypointIndex, NDArray[np.bool_] | None]
Numbers = NDArray[np.int64]


class Votes(NamedTuple):
    """Most votes first. Equal votes are in the order of ids, for the caller to settle."""

    ids: Numbers
    votes: Floats


def vote(query: Keypoints, segments: Sequence[Segment]) -> Votes:
    """Every picture that gets a vote, from segments with masks of the rows that count (None for all)."""
    points = np.concatenate([query.points, query.mirrored.points])
    voters, words = _choose_probes(query, [index for index, _ in segments])
    found = [_scan(index, live, words, sign(points["code"])[voters]) for index, live in segments]
    probes, distances, ids, tags = map(np.concatenate, zip(*found, strict=True))
    kept = _choose_hits(ids, voters[probes], distances, tags % 2**POSE_BITS)
    voters, ids = voters[probes[kept]], ids[kept]
    weights = np.exp(-((distances[kept] / SPREAD) ** 2))
    # A point that is like many, as in a watermark or a texture, says less about each.
    weights /= np.sqrt(1 + np.bincount(voters, weights)[voters])
    zooms, turns = np.subtract(unpack_poses(tags[kept]), unpack_poses(pack_poses(points)[voters]))
    return _count(ids, turns, zooms, voters >= len(query), weights)


def _choose_probes(query: Keypoints, indexes: Sequence[KeypointIndex]) -> tuple[Numbers, Numbers]:
    """Which point looks under which word: near and rare words first, and the mirror image's points later."""
    words = nearest_words(query.codes, PROBES)
    words = np.stack([words, mirror_words(words)]).astype(np.int64)
    lengths = np.sum([index.starts[words + 1] - index.starts[words] for index in indexes], axis=0)
    order = np.argsort(lengths * np.arange(1, PROBES + 1) * [[[1]], [[2]]], axis=None, kind="stable")
    order = order[lengths.ravel()[order].cumsum() <= MOST_ENTRIES]
    return order // PROBES, words.ravel()[order]


def _scan(
    index: KeypointIndex, live: NDArray[np.bool_] | None, words: Numbers, signatures: Codes
) -> tuple[np.ndarray, ...]:
    """The probe, distance, picture and tag of each entry that is near its probe's signature."""
    starts = index.starts[words]
    lengths = index.starts[words + 1] - starts
    ends = lengths.cumsum()
    distances = np.empty(lengths.sum(), np.uint8)
    # In chunks that stay in the processor's cache.
    for part in np.split(np.arange(len(words)), np.flatnonzero(np.diff(ends // CHUNK)) + 1):
        if len(part):
            differences = index.signatures[expand_ranges(starts[part], lengths[part])]
            differences ^= np.repeat(signatures[part], lengths[part])
            np.bitwise_count(differences, out=distances[ends[part[-1]] - len(differences) : ends[part[-1]]])
    near = np.flatnonzero(distances <= RADIUS)
    probes = np.searchsorted(ends, near, side="right")
    tags = index.tags[near + (starts + lengths - ends)[probes]]
    kept = slice(None) if live is None else live[tags >> POSE_BITS]
    return probes[kept], distances[near][kept], index.ids[tags[kept] >> POSE_BITS], tags[kept]


def _choose_hits(ids: Numbers, voters: Numbers, distances: np.ndarray, poses: np.ndarray) -> Numbers:
    """Each voter's nearest entry in each picture. Too many hits narrow the radius, though not below 2."""
    radius = max(2, int(np.count_nonzero(np.bincount(distances).cumsum() <= MOST_HITS)) - 1)
    hits = np.flatnonzero(distances <= radius)
    pairs = ids[hits] << 12 | voters[hits]
    order = np.argsort((pairs << 4 | distances[hits]) << POSE_BITS | poses[hits])
    return hits[order[np.diff(pairs[order], prepend=-1) > 0]]


def _count(ids: Numbers, turns: Numbers, zooms: Numbers, mirrored: np.ndarray, weights: np.ndarray) -> Votes:
    """A picture's votes are those of its fullest bin of turn and zoom, on four grids that overlap."""
    pictures, rows = np.unique(ids, return_inverse=True)
    votes = np.zeros(len(pictures), np.float32)
    for turn, zoom in product((0, 2), repeat=2):
        keys = rows << 9 | mirrored << 8 | (turns + turn) % 32 // 4 << 5 | (zooms + 32 + zoom) // 4
        bins, members = np.unique(keys, return_inverse=True)
        np.maximum.at(votes, bins >> 9, np.bincount(members, weights).astype(np.float32))
    order = np.argsort(-votes, kind="stable")
    return Votes(pictures[order], votes[order])
