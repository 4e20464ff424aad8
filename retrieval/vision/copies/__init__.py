"""Finding copies: candidates come from the vectors and are confirmed on the pixels."""

from .groups import choose_method, find_copies

__all__ = ["choose_method", "find_copies"]
