"""An evaluation's two tables, for spreadsheets and for print."""

from collections.abc import Iterator, Sequence
from itertools import chain

from retrieval.files.sheets.tables import write_csv
from retrieval.reports.latex import Bold, write_latex

from .report import Report


def format_scores(scores: Sequence[float]) -> list[str]:
    """Scores as text, to three places, with the best of several in bold."""
    texts = [f"{score:.3f}" for score in scores]
    best = max(texts) if len(set(texts)) > 1 else None
    return [Bold(text) if text == best else text for text in texts]


def format_rows(scores: Sequence[Sequence[float]]) -> list[tuple[str, ...]]:
    """Each method's scores as printed, with the best of each measure in bold."""
    return list(zip(*map(format_scores, zip(*scores, strict=True)), strict=True))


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
    """The table of methods. Only mAP has its interval, since a page is too narrow for them all."""
    texts = format_rows([method["scores"] for method in report.methods])
    rows = [
        [method["title"], first, f"± {method['margins'][0]:.3f}", *others, f"{method['milliseconds']:.1f}"]
        for method, (first, *others) in zip(report.methods, texts, strict=True)
    ]
    first, *others = (measure.label for measure in report.options.measures)
    return write_latex(
        ["Method", first, "95%", *others, "ms"], rows, f"{report.job.owner}: {report.protocol}"
    )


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
        [category["name"], *format_scores([each[measure] for each in scores])]
        for category, scores in zip(report.categories, report.scores, strict=True)
    ]
    rows.append(["All queries", *format_scores([each["scores"][measure] for each in report.methods])])
    note = f"{report.job.owner}, {report.options.measures[measure].label}: {report.protocol}"
    return write_latex(["Category", *(each["name"] for each in report.methods)], rows, note)
