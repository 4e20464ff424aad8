"""The figures. Every ranking comes from `rank`, as a search's does."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retrieval.vision import classify
from retrieval.vision.method import Method
from retrieval.vision.metrics import Hits, average_precision, precision_at
from retrieval.vision.picture import Floats
from retrieval.vision.ranking import Ids, Query, rank, unit_vectors

from .edits import Edit
from .sets import LabelledSet

MARKED = 20
LABELLED_PER_CATEGORY = 5
MISLABELLED_SHARE = 0.05
DRAWS = 5
SMALL_DRAWS = 20


class Retrieval(NamedTuple):
    map: float
    p10: float
    p20: float


def leave_one_out(data: LabelledSet, method: Method, queries: Ids) -> Retrieval:
    return _summary([_hits(data, id, _ranked(data, method, [id])) for id in queries])


def among_forty(data: LabelledSet, method: Method) -> float:
    """Leave-one-out mAP in collections of forty pictures, of 4 to 20 categories."""
    maps = []
    for rng in map(np.random.default_rng, range(SMALL_DRAWS)):
        labels = rng.permutation(len(data.categories))[: rng.choice([4, 5, 8, 10, 20])]
        members = [rng.permutation(data.ids[data.labels == label])[: 40 // len(labels)] for label in labels]
        part = data.select(np.concatenate(members), method)
        maps.append(leave_one_out(part, method, part.ids).map)
    return float(np.mean(maps))


def place_lone_answers(data: LabelledSet, method: Method) -> Ids:
    """The place, from 1, of the only picture of the query's category among 149 of a few other categories."""
    places = []
    for rng in map(np.random.default_rng, range(5 * SMALL_DRAWS)):
        own, *others = rng.permutation(len(data.categories))[:15]
        query, answer = rng.permutation(data.ids[data.labels == own])[:2]
        crowd = rng.permutation(data.ids[np.isin(data.labels, others)])[:149]
        part = data.select(np.array([query, answer, *crowd]), method)
        places.append(_ranked(part, method, [query]).tolist().index(answer) + 1)
    return np.array(places)


def feedback(data: LabelledSet, method: Method, queries: Ids) -> tuple[float, float]:
    """The mAP of the pictures beyond the first page, before and after marking that page."""
    before, after = [], []
    for id in queries:
        found = _ranked(data, method, [id])
        hits = _hits(data, id, found)
        if hits[MARKED:].any():
            page, liked = found[:MARKED], hits[:MARKED]
            before.append(hits[MARKED:])
            after.append(_hits(data, id, _ranked(data, method, [id, *page[liked]], page[~liked].tolist())))
    return _summary(before).map, _summary(after).map


def source_found(
    data: LabelledSet, method: Method, edit: Edit, within: int, *, region: bool = False
) -> float:
    """How often an edited picture finds its source among the first few."""
    spaces = data.spaces(method)
    found = [
        id in rank(Query([example], region=region), method, spaces, within).ids
        for id, example in data.edited(edit, method).items()
    ]
    return float(np.mean(found))


def by_words(data: LabelledSet, method: Method, texts: Sequence[Floats]) -> Retrieval:
    """Each category, asked for by its text."""
    spaces = data.spaces(method)
    rankings = [rank(Query(text=text), method, spaces, None) for text in texts]
    return _summary([data.labels[ranking.ids] == label for label, ranking in enumerate(rankings)])


def with_words(data: LabelledSet, method: Method, texts: Sequence[Floats], queries: Ids) -> Retrieval:
    """Each picture together with its category's text."""
    return _summary(
        [_hits(data, id, _ranked(data, method, [id], text=texts[data.labels[id]])) for id in queries]
    )


def suggestions(data: LabelledSet, method: Method) -> float:
    """The share of right suggestions when only a few pictures of each category are labelled."""
    vectors = unit_vectors(method, data.spaces(method), data.ids)
    right = []
    for rng in map(np.random.default_rng, range(DRAWS)):
        labels = np.full(len(data.ids), classify.NONE)
        for label in range(len(data.categories)):
            labels[rng.permutation(data.ids[data.labels == label])[:LABELLED_PER_CATEGORY]] = label
        right.append((classify.suggest(vectors, labels).labels == data.labels)[labels == classify.NONE])
    return float(np.mean(right))


def mislabels(data: LabelledSet, method: Method) -> float:
    """The share of randomly changed labels that are in the first tenth of the suspects."""
    vectors = unit_vectors(method, data.spaces(method), data.ids)
    caught = []
    for rng in map(np.random.default_rng, range(DRAWS)):
        changed = rng.permutation(data.ids)[: round(MISLABELLED_SHARE * len(data.ids))]
        labels = data.labels.copy()
        labels[changed] = (labels[changed] + rng.integers(1, len(data.categories), len(changed))) % len(
            data.categories
        )
        suspects = np.lexsort((data.keys, -classify.mislabel_scores(vectors, labels).suspicion))
        caught.append(np.isin(changed, suspects[: len(suspects) // 10]))
    return float(np.mean(caught))


def grouping(data: LabelledSet, method: Method) -> tuple[int, float, float]:
    """The number of clusters, the share of pictures in one, and the share of those in its main category."""
    groups = classify.clusters(unit_vectors(method, data.spaces(method), data.ids))
    grouped = sum(map(len, groups))
    agreeing = sum(np.bincount(data.labels[rows]).max() for rows in groups)
    return len(groups), grouped / len(data.ids), agreeing / max(grouped, 1)


def _ranked(
    data: LabelledSet,
    method: Method,
    like: Sequence[int],
    unlike: Sequence[int] = (),
    text: Floats | None = None,
) -> Ids:
    spaces, ids = data.spaces(method), np.array([*like, *unlike])
    vectors = {name: space.vectors(ids) for name, space in spaces.items()}
    examples = [{name: matrix[row] for name, matrix in vectors.items()} for row in range(len(ids))]
    query = Query(examples[: len(like)], examples[len(like) :], text, exclude=ids)
    return rank(query, method, spaces, None).ids


def _hits(data: LabelledSet, query: int, found: Ids) -> Hits:
    return data.labels[found] == data.labels[query]


def _summary(rankings: list[Hits]) -> Retrieval:
    scores = [
        (average_precision(hits, int(hits.sum())), *precision_at(hits, [10, 20]))
        for hits in rankings
        if hits.any()
    ]
    return Retrieval(*np.mean(scores, axis=0).tolist()) if scores else Retrieval(np.nan, np.nan, np.nan)
