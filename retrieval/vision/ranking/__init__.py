"""From a query and a collection's vectors to an ordered list of pictures."""

from .embedding import unit_vectors
from .explanation import Explanation, Part, explain
from .fusion import list_descriptors
from .ids import Ids, Keys
from .query import Filter, Query, Ranking
from .ranker import rank
from .space import ArraySpace, Space

__all__ = [
    "ArraySpace",
    "Explanation",
    "Filter",
    "Ids",
    "Keys",
    "Part",
    "Query",
    "Ranking",
    "Space",
    "explain",
    "list_descriptors",
    "rank",
    "unit_vectors",
]
