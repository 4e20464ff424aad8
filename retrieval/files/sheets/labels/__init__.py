"""Label files: CSV that gives each picture a category."""

from .matching import Matches, Problem, match_sheet
from .sheet import ANSWERS, LabelRow, Sheet, write_labels

__all__ = ["ANSWERS", "LabelRow", "Matches", "Problem", "Sheet", "match_sheet", "write_labels"]
