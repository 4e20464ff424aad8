"""Searching a collection by pictures, words and colours."""

from .searching import Hit, Results, Search, explain_result, pick_samples, run_search

__all__ = ["Hit", "Results", "Search", "explain_result", "pick_samples", "run_search"]
