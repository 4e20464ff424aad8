"""python -m benchmarks.quality.held_out DATA_FOLDER: `auto` on each set, by parameters chosen without it."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np

from retrieval.vision.ranking import relevance

from . import baseline, measures
from .__main__ import CACHE, RERANKED, SETS, Row, show
from .sets import LabelledSet

# Constants of `relevance`, and the values among which to choose. Every combination is tried.
GRID: dict[str, Sequence[float]] = {
    "SMOOTHING_NEIGHBOURS": (8, 14),
    "GRAPH_NEIGHBOURS": (20, 30),
    "DAMPING": (0.9, 0.97),
    "DETAIL_WEIGHT": (1.5, 3),
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.held_out")
    parser.add_argument("data", type=Path, help="holds the five sets")
    parser.add_argument("--cache", type=Path, default=CACHE, help="keeps vectors")
    parser.add_argument("--queries", type=int, default=300, help="how many queries a set make the choice")
    options = parser.parse_args(argv)
    sets = [LabelledSet(options.data / name, options.cache) for name in SETS]
    show(["Left out", *GRID, "mAP", "Error ratio"], leave_sets_out(sets, options.queries))


def leave_sets_out(sets: list[LabelledSet], queries: int) -> Iterator[Row]:
    """A row for each set, measured on all its queries; their mean; and the choice by all the sets."""
    choices = list(product(*GRID.values()))
    errors = np.log([[measure_error(data, choice, queries) for data in sets] for choice in choices])
    ratios = []
    for column, data in enumerate(sets):
        choice = choices[np.delete(errors, column, axis=1).sum(axis=1).argmin()]
        error = measure_error(data, choice, None)
        ratios.append(error / (1 - baseline.RECORDED[data.name]))
        yield [data.name, *map(str, choice), 1 - error, ratios[-1]]
    yield ["Each in turn", *[""] * len(GRID), "", float(np.exp(np.log(ratios).mean()))]
    yield ["None", *map(str, choices[errors.sum(axis=1).argmin()]), "", ""]


def measure_error(data: LabelledSet, choice: Sequence[float], queries: int | None) -> float:
    """1 - mAP under these values of the grid's constants."""
    with ExitStack() as stack:
        for name, value in zip(GRID, choice, strict=True):
            stack.enter_context(patch.object(relevance, name, value))
        return max(1 - measures.leave_one_out(data, RERANKED["auto"], data.draw(queries)).map, 1e-9)


if __name__ == "__main__":
    main()
