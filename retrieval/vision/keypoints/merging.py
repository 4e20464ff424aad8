"""Joins segments of the keypoint index, without the keypoints that they were built from."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .codes import WORDS
from .index import POSE_BITS, KeypointIndex

# So many words are merged at a time, which takes little memory beside the result.
BLOCK = 1024


def merge(segments: Sequence[tuple[KeypointIndex, NDArray[np.bool_]]]) -> KeypointIndex:
    """One segment of the rows that the masks keep, in the order of their ids."""
    ids = np.sort(np.concatenate([index.ids[kept] for index, kept in segments]))
    # Added to a tag, with wrapping, this gives it its new row.
    moves = [
        ((np.searchsorted(ids, index.ids) - np.arange(len(index))) << POSE_BITS).astype(np.uint32)
        for index, _ in segments
    ]
    most = sum(len(index.tags) for index, _ in segments)
    starts = np.zeros(WORDS + 1, np.int64)
    tags, signatures = np.empty(most, np.uint32), np.empty(most, np.uint64)
    for first in range(0, WORDS, BLOCK):
        parts = []
        for (index, kept), move in zip(segments, moves, strict=True):
            bounds = index.starts[first : first + BLOCK + 1]
            old = slice(bounds[0], bounds[-1])
            rows = index.tags[old] >> POSE_BITS
            words = np.repeat(np.arange(BLOCK, dtype=np.uint16), np.diff(bounds))
            parts.append(
                [each[kept[rows]] for each in (words, index.tags[old] + move[rows], index.signatures[old])]
            )
        words, block_tags, block_signatures = map(np.concatenate, zip(*parts, strict=True))
        order, new = np.argsort(words, kind="stable"), slice(starts[first], starts[first] + len(words))
        tags[new], signatures[new] = block_tags[order], block_signatures[order]
        starts[first + 1 : first + BLOCK + 1] = new.start + np.bincount(words, minlength=BLOCK).cumsum()
    return KeypointIndex(ids, starts, tags[: starts[-1]], signatures[: starts[-1]])
