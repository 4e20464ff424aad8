"""Vector indexes: a cache of Feature rows, in memory and on disk, that can be lost at any time."""

from .cache import get_space, get_spaces, prune_cache, wait_for_rebuilds
from .loading import load_in_background

__all__ = ["get_space", "get_spaces", "load_in_background", "prune_cache", "wait_for_rebuilds"]
