"""An evaluation's two tables, for spreadsheets and for print."""

from collections.abc import Iterator, Sequence
from itertools import chain

from retrieval.files.latex import Bold, write_latex
from retrieval.files.tables import write_csv

from .report import Report


def printed(scores: Sequence[float]) -> list[str]:
    """To three places, with the best of several in bold."""
    texts = [f"{score:.3f}" for score in scores]
    best = max(texts) if len(set(texts)) > 1 else None
    return [Bold(text) if text == best else text for text in texts]


def by_method(scores: Sequence[Sequence[float]]) -> list[tuple[str, ...]]:
    """Each method's scores as printed, with the best of each measure in bold."""
    return list(zip(*map(printed, zip(*scores, strict=True)), strict=True))


def methods_csv(report: Report) -> Iterator[str]:
    labels = [(measure.label, f"{measure.label} margin (95%)") for measure in report.options.measures]
    rows = (
        [
            each["name"],
            each["title"],
            *chain(*zip(each["scores"], each["margins"], strict=True)),
            each["milliseconds"],
        ]
        for each in report.methods
    )
    return write_csv(["method", "title", *chain(*labels), "ms per query"], rows)


def methods_latex(report: Report) -> Iterator[str]:
    rows = []
    for method, scores in zip(
        report.methods, by_method([each["scores"] for each in report.methods]), strict=True
    ):
        cells = (
            type(text)(f"{text} ± {margin:.3f}")
            for text, margin in zip(scores, method["margins"], strict=True)
        )
        rows.append([method["title"], *cells, f"{method['milliseconds']:.1f}"])
    header = ["Method", *(measure.label for measure in report.options.measures), "ms"]
    return write_latex(header, rows, f"{report.job.owner}: {report.protocol} Means with 95% intervals.")


def categories_csv(report: Report, measure: int) -> Iterator[str]:
    label = report.options.measures[measure].label
    header = ["category", "pictures", "queries", *(f"{each['name']} {label}" for each in report.methods)]
    rows = (
        [category["name"], category["pictures"], category["queries"], *(each[measure] for each in scores)]
        for category, scores in zip(report.categories, report.scores, strict=True)
    )
    return write_csv(header, rows)


def categories_latex(report: Report, measure: int) -> Iterator[str]:
    rows = [
        [category["name"], *printed([each[measure] for each in scores])]
        for category, scores in zip(report.categories, report.scores, strict=True)
    ]
    rows.append(["All queries", *printed([each["scores"][measure] for each in report.methods])])
    note = f"{report.job.owner}, {report.options.measures[measure].label}: {report.protocol}"
    return write_latex(["Category", *(each["name"] for each in report.methods)], rows, note)
