"""An inverted file of keypoints: for each word, the points of all pictures that have it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from .codes import WORDS, Codes, sign
from .extraction import STORED_POINTS
from .points import Keypoints

MEMORY = 1_200_000_000
ENTRY_BYTES = 12
FEWEST_POINTS = 64
# An entry's tag is its picture's row, then five bits of its size and five of its angle.
POSE_BITS = 10
BATCH = 4096

Batch = tuple[np.ndarray, np.ndarray, Codes]


def points_to_index(pictures: int) -> int:
    """How many points of each picture fit in MEMORY: all of them, up to about 220,000 pictures."""
    return max(FEWEST_POINTS, min(STORED_POINTS, MEMORY // (ENTRY_BYTES * max(pictures, 1))))


def pack_poses(points: NDArray[np.void]) -> NDArray[np.uint32]:
    return (points["size"] >> 3).astype(np.uint32) << 5 | points["angle"] >> 3


def unpack_poses(tags: NDArray[np.uint32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Sizes in thirds of an octave, and angles in 32nds of a turn."""
    return np.divmod(tags.astype(np.int64) % 2**POSE_BITS, 32)


@dataclass(frozen=True, eq=False)
class KeypointIndex:
    """An immutable segment of up to four million pictures. A picture's row is its place in `ids`.

    The entries of word w are `starts[w]:starts[w + 1]` of `tags` and `signatures`.
    """

    ids: NDArray[np.int64]
    starts: NDArray[np.int64]
    tags: NDArray[np.uint32]
    signatures: Codes

    @classmethod
    def build(cls, pictures: Iterable[tuple[int, Keypoints]], points: int = STORED_POINTS) -> "KeypointIndex":
        """Indexes the first `points` of each picture, in one pass and linear time."""
        ids: list[int] = []
        batches = list(_sort_batches(iter(pictures), points, ids))
        counts = np.zeros(WORDS, np.int64)
        for words, _, _ in batches:
            counts += np.bincount(words, minlength=WORDS)
        starts = np.concatenate([[0], counts.cumsum()])
        tags, signatures = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.uint64)
        free = starts[:-1].copy()
        for words, batch_tags, batch_signatures in batches:
            counts = np.bincount(words, minlength=WORDS)
            places = expand_ranges(free, counts)
            tags[places], signatures[places] = batch_tags, batch_signatures
            free += counts
        return cls(np.array(ids, np.int64), starts, tags, signatures)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "KeypointIndex":
        """Copies nothing, so the arrays may be mapped from disk."""
        return cls(*(np.asarray(arrays[field.name]) for field in fields(cls)))

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.to_arrays().values())

    def __len__(self) -> int:
        return len(self.ids)


def expand_ranges(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """The numbers of several ranges, end to end."""
    return np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())


def _sort_batches(pictures: Iterator[tuple[int, Keypoints]], count: int, ids: list[int]) -> Iterator[Batch]:
    """The words, tags and signatures of each batch of pictures, sorted by word. Appends to `ids`."""
    while batch := [(id, keypoints.points[:count]) for id, keypoints in islice(pictures, BATCH)]:
        points = np.frombuffer(b"".join(part.tobytes() for _, part in batch), batch[0][1].dtype)
        rows = np.arange(len(ids), len(ids) + len(batch), dtype=np.uint32)
        tags = np.repeat(rows, [len(part) for _, part in batch]) << POSE_BITS | pack_poses(points)
        ids.extend(id for id, _ in batch)
        order = np.argsort(points["word"], kind="stable")
        yield points["word"][order], tags[order], sign(points["code"])[order]
