"""Finding copies: versions are found by vectors and thumbnails, and then judged on their originals."""

from .groups import choose_method, find_copies
from .keeping import make_miniature, rank_versions
from .verdicts import RULES, Verdict, judge

__all__ = ["RULES", "Verdict", "choose_method", "find_copies", "judge", "make_miniature", "rank_versions"]
