"""Computes an evaluation's figures from its rankings, keeping no more than one ranking at a time."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from retrieval.vision import metrics
from retrieval.vision.method import Method
from retrieval.vision.metrics import Scores
from retrieval.vision.ranking import Ids
from retrieval.work.jobs import Progress

from .dataset import Dataset, Ranked
from .figures import Curves, Detail, Figures, MethodFigures, Summary

CURVE_DEPTH = 100
WORST_QUERIES = 8
CONFUSIONS = 4
INTRUDERS = 4


class _Measured(NamedTuple):
    """One row for each query."""

    scores: Scores
    interpolated: Scores
    precision: Scores
    recall: Scores
    seconds: Scores

    def curves(self, digits: int) -> Curves:
        return Curves(
            interpolated=_mean(self.interpolated, digits),
            precision=_mean(self.precision, digits),
            recall=_mean(self.recall, digits),
        )


def score(dataset: Dataset, progress: Progress) -> Figures:
    queries, done = len(dataset.query_rows), count(1)
    depths, total = _curve_depths(dataset), queries * len(dataset.methods)
    overall, scores, details = zip(
        *(
            _score_method(dataset, method, depths, lambda: progress(next(done), total))
            for method in dataset.methods
        ),
        strict=True,
    )
    summary = Summary(
        pictures=len(dataset.ids),
        queries=queries,
        sample=dataset.sample,
        left_out=dataset.left_out,
        skipped=dataset.skipped,
        depths=depths,
        methods=list(overall),
        categories=[
            {"name": dataset.names[category], "pictures": int(dataset.sizes[category]), "queries": len(rows)}
            for category, rows in dataset.queries.items()
        ],
    )
    return Figures(
        summary=summary,
        names=dataset.names,
        scores=list(map(list, zip(*scores, strict=True))),
        details=[
            [json.dumps(each, separators=(",", ":")) for each in row] for row in zip(*details, strict=True)
        ],
    )


def _curve_depths(dataset: Dataset) -> list[int]:
    """The ranks at which the curves against k have their points."""
    deepest = min(max(CURVE_DEPTH, *dataset.options.k), len(dataset.ids) - 1 + dataset.options.count_query)
    steps = np.ceil(deepest * np.array([1, *range(2, 21, 2)]) / 20).astype(int).tolist()
    return sorted({1, *steps, *(k for k in dataset.options.k if k < deepest)})


def _score_method(
    dataset: Dataset, method: Method, depths: list[int], tick: Callable[[], None]
) -> tuple[MethodFigures, list[list[float]], list[Detail]]:
    def rankings() -> Iterator[Ranked]:
        for ranked in dataset.rankings(method):
            tick()
            yield ranked

    stream = rankings()
    parts, details = zip(
        *(
            _score_category(dataset, each, islice(stream, len(rows)), depths)
            for each, rows in dataset.queries.items()
        ),
        strict=True,
    )
    whole = _Measured(*map(np.concatenate, zip(*parts, strict=True)))
    figures = MethodFigures(
        name=method.name,
        title=method.title,
        descriptors=method.features,
        scores=_mean(whole.scores, 12),
        margins=compute_margins(whole.scores).round(6).tolist(),
        milliseconds=round(1000 * float(np.nanmedian(whole.seconds)), 3),
        curves=whole.curves(6),
    )
    return figures, [_mean(part.scores, 6) for part in parts], list(details)


def _score_category(
    dataset: Dataset, category: int, rankings: Iterable[Ranked], depths: list[int]
) -> tuple[_Measured, Detail]:
    relevant, cutoffs = dataset.relevant(category), dataset.options.k
    # How often each picture came among the first `relevant`, which a perfect method fills with hits.
    early = np.zeros(len(dataset.ids), np.int64)
    rows = []
    for ranked in rankings:
        hits = dataset.labels[ranked.rows] == category
        early[ranked.rows[:relevant]] += 1
        scores = [
            metrics.average_precision(hits, relevant),
            *metrics.precision_at(hits, cutoffs),
            *metrics.recall_at(hits, relevant, cutoffs),
        ]
        curves = metrics.precision_at(hits, depths), metrics.recall_at(hits, relevant, depths)
        rows.append((scores, metrics.interpolated_precision(hits, relevant), *curves, ranked.seconds))
    measured = _Measured(*map(np.array, zip(*rows, strict=True)))
    ids, precisions = dataset.ids[dataset.queries[category]], measured.scores[:, 0]
    worst = np.argsort(precisions, kind="stable")[:WORST_QUERIES]
    return measured, Detail(
        curves=measured.curves(3),
        confused=_find_confusions(dataset, category, early),
        worst=list(zip(ids[worst].tolist(), precisions[worst].round(3).tolist(), strict=True)),
    )


def _find_confusions(dataset: Dataset, category: int, early: Ids) -> list[tuple[int, float, list[int]]]:
    shares = np.bincount(dataset.labels, early) / early.sum()
    shares[category] = 0
    return [
        (
            other,
            round(shares[other].item(), 4),
            dataset.ids[_top_indexes(early * (dataset.labels == other), INTRUDERS)].tolist(),
        )
        for other in _top_indexes(shares, CONFUSIONS).tolist()
    ]


def _top_indexes(values: Scores | Ids, most: int) -> Ids:
    """Where the greatest values above 0 are."""
    places = np.flatnonzero(values)
    return places[np.argsort(-values[places], kind="stable")[:most]]


def compute_margins(scores: Scores) -> Scores:
    """Half the width of Student's 95% interval for the mean of each column. One row says nothing."""
    from scipy.special import stdtrit

    if len(scores) < 2:
        return np.ones(scores.shape[1])
    return stdtrit(len(scores) - 1, 0.975) * scores.std(axis=0, ddof=1) / np.sqrt(len(scores))


def _mean(rows: Scores, digits: int) -> list[float]:
    return rows.mean(axis=0).round(digits).tolist()
