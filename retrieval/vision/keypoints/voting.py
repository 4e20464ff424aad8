"""Finds the pictures worth confirming: each query point votes for those that have a point like it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..picture import Floats
from .codes import mirror_words, nearest_words, sign
from .index import POSE_BITS, KeypointIndex, expand_ranges, pack_poses
from .points import Keypoints

PROBES = 4
RADIUS = 14

Segment = tuple[KeypointIndex, NDArray[np.bool_] | None]


class Votes(NamedTuple):
    """Most votes first. Equal votes are in the order of ids, for the caller to settle."""

    ids: NDArray[np.int64]
    votes: Floats


def vote(query: Keypoints, segments: Sequence[Segment]) -> Votes:
    """Every picture that gets a vote, from segments with masks of the rows that count (None for all)."""
    words = nearest_words(query.codes, PROBES)
    words = np.concatenate([words, mirror_words(words)]).ravel().astype(np.int64)
    points = np.concatenate([query.points, query.mirrored.points])
    signatures = np.repeat(sign(points["code"]), PROBES)
    found = []
    for index, live in segments:
        lengths = index.starts[words + 1] - index.starts[words]
        entries = expand_ranges(index.starts[words], lengths)
        distances = np.bitwise_count(index.signatures[entries] ^ np.repeat(signatures, lengths))
        near = np.flatnonzero(distances <= RADIUS)
        if live is not None:
            near = near[live[index.tags[entries[near]] >> POSE_BITS]]
        tags = index.tags[entries[near]]
        voters = np.searchsorted(lengths.cumsum(), near, side="right") // PROBES
        found.append((voters, index.ids[tags >> POSE_BITS], distances[near], tags))
    voters, ids, distances, tags = map(np.concatenate, zip(*found, strict=True))
    weights = np.exp(-((distances / 8) ** 2))
    weights /= np.sqrt(np.bincount(voters, weights)[voters] + 1)
    turns = (tags - pack_poses(points)[voters]) % 32 // 4 + 8 * (voters >= len(query))
    pictures, rows = np.unique(ids, return_inverse=True)
    votes = np.bincount(rows * 16 + turns, weights, 16 * len(pictures)).reshape(-1, 16).max(axis=1)
    order = np.argsort(-votes, kind="stable")
    return Votes(pictures[order], votes[order].astype(np.float32))
