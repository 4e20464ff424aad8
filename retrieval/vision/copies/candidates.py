"""Which pictures are worth laying over a given one: by their keypoints' votes, and by their vectors."""

from collections.abc import Callable
from dataclasses import replace

from retrieval.vision.keypoints import Keypoints, Votes
from retrieval.vision.picture import Floats
from retrieval.vision.ranking import Ids
from retrieval.vision.ranking.neighbours import neighbours

_VOTERS, _MOST_VOTED = 96, 100
_SHARE_OF_VOTES = 0.025  # Of those that a picture gives itself.
_NEIGHBOURS = 8
_STANDS_OUT = 0.5  # The share of the distance to a picture's last neighbour.
_FEW_POINTS = 150


def find_voted(points: Keypoints, vote: Callable[[Keypoints], Votes]) -> list[int]:
    """The ids that get many votes from a picture's best points, most first. Its own is among them."""
    ids, votes = vote(replace(points, points=points.points[:_VOTERS]))
    return ids[votes >= _SHARE_OF_VOTES * votes.max(initial=0)][:_MOST_VOTED].tolist()


class Neighbours:
    """The nearest vectors. They find the plain copies of pictures whose keypoints are few or faint."""

    def __init__(self, ids: Ids, vectors: Floats) -> None:
        self.rows = {pk: row for row, pk in enumerate(ids.tolist())} if len(ids) > 1 else {}
        if self.rows:
            cosines, rows = neighbours(vectors, min(_NEIGHBOURS, len(ids) - 1))
            self.distances, self.ids = 1 - cosines, ids[rows]

    def find(self, pk: int, points: int) -> list[int]:
        """All of them for a picture with few points or in a tiny collection, or else those that stand out."""
        if pk not in self.rows:
            return []
        ids, distances = self.ids[self.rows[pk]], self.distances[self.rows[pk]]
        if points < _FEW_POINTS or len(ids) < _NEIGHBOURS:
            return ids[:4].tolist()
        return ids[distances <= _STANDS_OUT * distances[-1]].tolist()
