"""The pictures and queries of an evaluation, and their rankings."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple, cast

import numpy as np

from retrieval import index
from retrieval.errors import UserError
from retrieval.index.layers import Layers
from retrieval.index.rows import read_keypoints
from retrieval.models import Collection
from retrieval.services.search import choice
from retrieval.vision import ranking
from retrieval.vision.matching import Matcher, Probe
from retrieval.vision.method import Method
from retrieval.vision.ranking import ArraySpace, Ids, Query, Space

from .options import SAMPLE_ABOVE, SAMPLED_QUERIES, EvaluationOptions

# Methods that confirm share what they learn of a query, but for one in so many, which is timed instead.
TIMED_EVERY = 10


class Ranked(NamedTuple):
    """One query's whole ranking, as rows of the dataset, and how long it took (NaN if it was not timed)."""

    query: int
    rows: Ids
    seconds: float


def find_obstacle(sizes: Sequence[int]) -> str:
    """Why categories of these sizes cannot be evaluated, or "" if they can."""
    filled = [size for size in sizes if size]
    if not filled:
        return "No picture has a category. An evaluation needs labels to tell right results from wrong ones."
    if len(filled) == 1:
        return "All labelled pictures are in one category, so no result could be wrong. Label a second one."
    if max(filled) == 1:
        return "No category has two pictures, so no query has anything to find. Label more pictures."
    return ""


class Dataset:
    """The pictures on which an evaluation tries its methods: the labelled ones that all have vectors for.

    A picture is known by its row in `ids`, and a category by its place in `names`.
    """

    def __init__(self, collection: Collection, options: EvaluationOptions) -> None:
        self.options = options
        self._misses: dict[int, set[int]] = defaultdict(set)
        names = dict(collection.categories.values_list("id", "name"))
        images = collection.images.live().filter(category__in=collection.categories.all())
        pairs = np.fromiter(images.values_list("id", "category").iterator(5000), np.dtype((np.int64, 2)))
        labelled, categories = pairs[np.argsort(pairs[:, 0])].T

        chosen = [choice.choose_method(collection, name) for name in options.methods]
        self._spaces = index.get_spaces(collection, {name for each in chosen for name in each.descriptors})
        self._keypoints = index.get_keypoint_space(collection) if any(m.confirm for m in chosen) else None
        covered = {
            each.name: np.all([np.isin(labelled, space.ids) for space in self._list_needed(each)], axis=0)
            for each in chosen
        }
        self.methods = [each for each in chosen if covered[each.name].any()]
        # Methods with no vectors at all, as when their model could not be downloaded.
        self.skipped = [each.name for each in chosen if each not in self.methods]
        if len(labelled) and not self.methods:
            raise UserError(f"No labelled picture has been indexed for {', '.join(self.skipped)} yet.")
        kept = reduce(np.logical_and, (covered[each.name] for each in self.methods), labelled > 0)
        self.left_out = int((~kept).sum())

        self.ids = labelled[kept]
        present = set(categories[kept].tolist())
        places = {pk: place for place, pk in enumerate(pk for pk in names if pk in present)}
        if len(places) < len(present):
            raise UserError("The categories changed just as the evaluation began. Run it again.")
        self.names = [names[pk] for pk in places]
        self.labels = np.array([places[pk] for pk in categories[kept].tolist()], np.int64)
        self.sizes = np.bincount(self.labels)
        if reason := find_obstacle(self.sizes.tolist()):
            waiting = f"{self.left_out:,} labelled pictures are not indexed yet, and too few others remain."
            raise UserError(waiting if self.left_out else reason)

        automatic = max(SAMPLED_QUERIES // len(self.names), 2) if len(self.ids) > SAMPLE_ABOVE else 0
        sample = automatic if options.sample is None else options.sample
        # The most queries that a category gives, or 0 if every picture is one.
        self.sample = sample if sample < self.sizes.max() else 0
        self.queries = self._sample_queries()

    def _list_needed(self, method: Method) -> list[Layers]:
        """The indexes that must hold a picture. As in a search, one that only lacks keypoints takes part."""
        return [self._spaces[name] for name in method.descriptors] or [cast(Layers, self._keypoints)]

    def _sample_queries(self) -> dict[int, Ids]:
        """Each category's queries. The draw goes by content hash, so the order of upload plays no part."""
        keys = _keys(self._list_needed(self.methods[0])[0], self.ids)
        shuffled = np.random.default_rng(self.options.seed).permutation(np.argsort(keys, kind="stable"))
        grouped = np.split(
            shuffled[np.argsort(self.labels[shuffled], kind="stable")], self.sizes.cumsum()[:-1]
        )
        return {
            category: np.sort(rows[: self.sample or None])
            for category, rows in enumerate(grouped)
            if len(rows) > 1
        }

    @property
    def query_rows(self) -> list[int]:
        """The rows of all queries, category after category."""
        return np.concatenate(list(self.queries.values())).tolist()

    def relevant(self, category: int) -> int:
        """How many pictures a query of this category should find."""
        return int(self.sizes[category]) - 1 + self.options.count_query

    def rankings(self, method: Method) -> Iterator[Ranked]:
        """The whole ranking of each of `query_rows`, one at a time."""
        spaces = {name: _subspace(self._spaces[name], self.ids) for name in method.descriptors}
        voting = self._keypoints.subset(self.ids) if self._keypoints and method.confirm else None
        keys = _keys(self._list_needed(method)[0], self.ids)
        for place, row in enumerate(self.query_rows):
            misses = self._misses[row] if voting and place % TIMED_EVERY else None
            own = self.ids[row : row + 1]
            query = Query(like=[{name: space.matrix[row] for name, space in spaces.items()}], exclude=own)
            began = time.perf_counter()
            if voting:
                probes = [
                    Probe(int(keys[row]), points, None, misses) for points in read_keypoints(own).values()
                ]
                found = Matcher(query, method, spaces, None, voting, read_keypoints, probes).rank(None)
            else:
                found = ranking.rank(query, method, spaces, None)
            seconds = time.perf_counter() - began if misses is None else np.nan
            rows = np.searchsorted(self.ids, found.ids)
            yield Ranked(row, np.insert(rows, 0, row) if self.options.count_query else rows, seconds)


def _keys(space: Space | Layers, ids: Ids) -> ranking.Keys:
    return space.keys[np.searchsorted(space.ids, ids)]


def _subspace(space: Space, ids: Ids) -> ArraySpace:
    """A space of these pictures alone, so that no other has a part even in its statistics."""
    return ArraySpace(space.descriptor, ids, _keys(space, ids), space.vectors(ids))
