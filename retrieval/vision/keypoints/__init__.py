"""Finds the very thing in other pictures: keypoints, an index that votes, and confirmation by geometry.

docs/matching.md has the method and its limits.
"""

from .confirmation import Match, confirm, confirm_all
from .extraction import QUERY_SIDE, extract, extract_query
from .index import KeypointIndex, points_to_index
from .points import VERSION, Keypoints
from .voting import Votes, vote

__all__ = [
    "QUERY_SIDE",
    "VERSION",
    "KeypointIndex",
    "Keypoints",
    "Match",
    "Votes",
    "confirm",
    "confirm_all",
    "extract",
    "extract_query",
    "points_to_index",
    "vote",
]
