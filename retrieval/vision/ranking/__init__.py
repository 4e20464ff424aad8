"""From a query and a collection's vectors to an ordered list of pictures."""

from .embedding import unit_vectors
from .explanation import Part, explain
from .fusion import needs
from .query import Query, Ranking
from .ranker import rank
from .space import ArraySpace, Ids, Keys, Space

__all__ = [
    "ArraySpace",
    "Ids",
    "Keys",
    "Part",
    "Query",
    "Ranking",
    "Space",
    "explain",
    "needs",
    "rank",
    "unit_vectors",
]
