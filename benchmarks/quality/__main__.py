"""python -m benchmarks.quality DATA_FOLDER: every quality figure of docs/ranking.md, as Markdown."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean

from platformdirs import user_cache_path

from retrieval.vision.encoders import encode_text
from retrieval.vision.method import Method
from retrieval.vision.methods import AUTO_CHOICES, CLASSIC, all_methods

from . import baseline, measures
from .edits import near_copy, quarter
from .sets import LabelledSet

SETS = ("wang", "caltech101", "grocery", "kth_tips", "mpeg7")
RERANKED = {"auto + siglip2": AUTO_CHOICES[0], "auto": AUTO_CHOICES[1], "classic": CLASSIC}
STEERED_QUERIES = 200
CACHE = user_cache_path("cbir-quality")
Row = Sequence[str | float]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality")
    parser.add_argument("data", type=Path, help="holds the sets, each with a folder for each category")
    parser.add_argument("--sets", nargs="+", default=SETS, help="which of them to measure")
    parser.add_argument("--cache", type=Path, default=CACHE, help="keeps vectors")
    parser.add_argument("--queries", type=int, help="a seeded sample of this many queries a set, not all")
    parser.add_argument("--no-siglip2", action="store_true", help="leave out what needs that 1.5 GB model")
    parser.add_argument("--no-torch", action="store_true", help="take the baseline's mAP as recorded")
    options = parser.parse_args(argv)
    if options.no_torch and (options.queries or not baseline.RECORDED.keys() >= set(options.sets)):
        parser.error(f"the baseline is recorded only for all the queries of {', '.join(baseline.RECORDED)}")
    sets = [LabelledSet(options.data / name, options.cache) for name in options.sets]
    for data in sets:
        if len(data.categories) < 2:
            parser.error(f"{options.data / data.name} has fewer than two category folders with pictures")
    methods = {name: m for name, m in RERANKED.items() if not (options.no_siglip2 and "siglip2" in m.weights)}

    names = [data.name for data in sets]
    rows = retrieval(sets, methods, options.queries, recorded=options.no_torch)
    show(["mAP / P@10 / P@20", *names, "Error ratio"], rows)
    show(["dinov2 → auto", *names], small_collections(sets))
    for name, method in methods.items():
        columns = [steering(data, method, options.queries) for data in sets]
        show(
            [name, *names],
            ([row, *(column.get(row, "") for column in columns)] for row in max(columns, key=len)),
        )


def retrieval(
    sets: list[LabelledSet], methods: dict[str, Method], queries: int | None, *, recorded: bool
) -> Iterator[Row]:
    plain = [1 - baseline.RECORDED[data.name] for data in sets] if recorded else []
    first = {} if recorded else {baseline.METHOD.title: baseline.METHOD}
    for name, method in (first | {"dinov2": all_methods()["dinov2"]} | methods).items():
        figures = [measures.leave_one_out(data, method, data.draw(queries)) for data in sets]
        errors = [max(1 - figure.map, 1e-9) for figure in figures]
        plain = plain or errors
        cells = [" / ".join(map(cell, figure)) for figure in figures]
        yield [name, *cells, geometric_mean(errors) / geometric_mean(plain)]


def small_collections(sets: list[LabelledSet]) -> Iterator[Row]:
    pair = (all_methods()["dinov2"], RERANKED["auto"])
    forty = [" → ".join(cell(measures.among_forty(data, method)) for method in pair) for data in sets]
    yield ["mAP among forty pictures", *forty]
    places = [[measures.place_lone_answers(data, method) for method in pair] for data in sets]
    ranks = [" → ".join(cell((1 / each).mean()) for each in both) for both in places]
    yield ["A lone answer among 150: mean reciprocal rank", *ranks]
    yield [
        "Its worst place, if it was in the top ten",
        *(str(new[old <= 10].max(initial=0)) for old, new in places),
    ]


def steering(data: LabelledSet, method: Method, queries: int | None) -> dict[str, str | float]:
    sample = data.draw(min(queries or STEERED_QUERIES, STEERED_QUERIES))
    before, after = measures.feedback(data, method, sample)
    groups, grouped, purity = measures.grouping(data, method)
    figures: dict[str, str | float] = {
        "mAP of the rest, before → after marking the top 20": f"{before:.3f} → {after:.3f}",
        "Suggestions right, from five labels a category": measures.suggestions(data, method),
        "Changed labels in the first tenth": measures.mislabels(data, method),
        "Groups / share grouped / purity": f"{groups} / {grouped:.2f} / {purity:.3f}",
    }
    if data.name != "wang":
        return figures
    figures |= {
        "A near copy's source is first": measures.source_found(data, method, near_copy, 1),
        "A quarter's source is in the top 5: boxed": measures.source_found(
            data, method, quarter, 5, region=True
        ),
        "A quarter's source is in the top 5: uploaded": measures.source_found(data, method, quarter, 5),
    }
    if "siglip2" in method.weights:
        texts = [encode_text(f"a photo of {category}") for category in data.categories]
        figures |= {
            "P@10 of the category's name": measures.by_words(data, method, texts).p10,
            "mAP of a picture with that name": measures.with_words(data, method, texts, sample).map,
        }
    return figures


def cell(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.3f}"


def show(header: Row, rows: Iterable[Row]) -> None:
    for part in ([header, ["---"] * len(header)], rows):
        for row in part:
            print("|", " | ".join(map(cell, row)), "|", flush=True)
    print()


if __name__ == "__main__":
    main()
