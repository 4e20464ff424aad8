"""Label files: CSV that gives each picture a category."""

from .matching import Matches, Problem, match_rows
from .sheet import LabelRow, read_labels, write_labels

__all__ = ["LabelRow", "Matches", "Problem", "match_rows", "read_labels", "write_labels"]
