"""Finding copies: candidates come from the vectors and are confirmed on the pixels."""

from .groups import find_groups

__all__ = ["find_groups"]
