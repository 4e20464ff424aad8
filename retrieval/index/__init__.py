"""Vector indexes: a cache of Feature rows, in memory and on disk, that can be lost at any time."""

from .cache import space, wait_for_rebuilds
from .loading import StillLoadingError, impatiently, spaces
from .snapshots import discard

__all__ = ["StillLoadingError", "discard", "impatiently", "space", "spaces", "wait_for_rebuilds"]
