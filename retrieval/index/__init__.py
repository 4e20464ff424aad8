"""Vector and keypoint indexes: a cache of Feature rows, in memory and on disk, that may be lost."""

from .cache import get_keypoint_space, get_space, get_spaces, prune_cache, wait_for_rebuilds
from .loading import load_in_background

__all__ = [
    "get_keypoint_space",
    "get_space",
    "get_spaces",
    "load_in_background",
    "prune_cache",
    "wait_for_rebuilds",
]
