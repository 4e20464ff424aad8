"""The judgement on two originals: which is the better, and whether the other holds anything more."""

from typing import NamedTuple

import cv2

from retrieval.errors import UnreadablePictureError
from retrieval.vision.decoding import decode
from retrieval.vision.decoding.contents import MOST_PIXELS, Contents, read_contents, read_second_frame

from .pairs import lay_over, shows_other_documents, shows_same, shows_same_values
from .preference import prefer_copy, prefer_uncropped, prefer_unedited

# Raise it when a verdict may change, so that stored ones are not used.
RULES = 1

# Large pictures get a rough look first, at which a copy is never off by so many levels.
_ROUGH_SIDE, _PLAINLY_OTHER = 750, 50


class Verdict(NamedTuple):
    # Whether the first is the one to keep.
    better: bool = True
    # Whether the other holds nothing that the one to keep lacks.
    redundant: bool = False
    # False for different documents.
    related: bool = True

    def reverse(self) -> "Verdict":
        return self._replace(better=not self.better)


def judge(first: bytes, second: bytes) -> Verdict:
    """Of two files that look alike. One that cannot be decoded is never redundant, nor makes another so."""
    try:
        if first == second:
            decode(first, 32)
            return Verdict(redundant=True)
        one, other = read_contents(first), read_contents(second)
        in_order = (one.pixels, bool(one.profile)) >= (other.pixels, bool(other.profile))
        verdict = _judge(one, other) if in_order else _judge(other, one).reverse()
        return Verdict(*map(bool, verdict))  # Not NumPy's, as it is stored as JSON.
    except UnreadablePictureError:
        return Verdict()


def _judge(large: Contents, small: Contents) -> Verdict:
    if min(large.header.frames, small.header.frames) > 1 and not _go_on_alike(large, small):
        return Verdict(related=False)
    if small.pixels > MOST_PIXELS or not _share_shape(large, small):
        return Verdict(prefer_uncropped(large, small))
    pair = lay_over(large, small, _ROUGH_SIDE) if small.side > 3 * _ROUGH_SIDE else None
    if pair is None or pair.difference.errors.max() < _PLAINLY_OTHER:
        pair = lay_over(large, small)
    if shows_other_documents(pair):
        return Verdict(related=False)
    same = shows_same(pair)
    if not same and not shows_same_values(pair):
        return Verdict(prefer_unedited(pair))
    better, sure = prefer_copy(pair)
    kept, other = (large, small) if better else (small, large)
    sure = sure and (same or better)  # The profile is no loss only where it stays.
    stills = large.header.frames == small.header.frames == 1
    return Verdict(better, sure and stills and other.notes <= kept.notes and not other.has_unseen)


def _share_shape(large: Contents, small: Contents) -> bool:
    """Whether one scale takes the larger to the smaller, but for rounding."""
    a, b = large.header, small.header
    fits = a.width >= b.width and a.height >= b.height
    return fits and abs(a.width * b.height - a.height * b.width) <= max(a.width, a.height)


def _go_on_alike(one: Contents, other: Contents) -> bool:
    """Whether two files of many frames or pages share more than the first."""
    if one.header.frames != other.header.frames:
        return False
    return bool(cv2.absdiff(read_second_frame(one), read_second_frame(other)).max() < 64)
