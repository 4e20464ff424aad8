"""Finding copies: versions are found by keypoints and thumbnails, and then judged on their originals."""

from .groups import find_copies
from .keeping import make_miniature, rank_versions
from .verdicts import RULES, Verdict, judge

__all__ = ["RULES", "Verdict", "find_copies", "judge", "make_miniature", "rank_versions"]
