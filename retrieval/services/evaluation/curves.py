"""An evaluation's charts."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from retrieval.reports.charts import Chart, Line, choose_pen
from retrieval.vision.metrics import RECALL_LEVELS

from .report import Report


class Kind(NamedTuple):
    title: str
    curve: Literal["interpolated", "precision", "recall"]
    x_label: str
    y_label: str


KINDS = {
    "precision-recall": Kind("Precision against recall", "interpolated", "Recall", "Interpolated precision"),
    "precision": Kind("Precision against k", "precision", "Results returned (k)", "Precision"),
    "recall": Kind("Recall against k", "recall", "Results returned (k)", "Recall"),
}


def pick_methods(report: Report, names: Sequence[str]) -> list[int]:
    """The indexes in the report of the named methods, or of all."""
    return sorted(set(map(report.method_index, names))) or list(range(len(report.methods)))


def make_chart(report: Report, kind: Kind, methods: Sequence[str], category: int | None) -> Chart:
    """One kind of curve, overall or for a category. A method keeps its pen, whichever others are drawn."""
    title, curves = report.job.owner.name, [method["curves"] for method in report.methods]
    if category is not None:
        curves = [detail["curves"] for detail in report.category(category)[1]]
        title = f"{title}: {report.categories[category]['name']}"
    xs = RECALL_LEVELS.tolist() if kind.curve == "interpolated" else report.summary["depths"]
    lines = (
        Line(
            report.methods[place]["title"],
            choose_pen(place),
            tuple(zip(xs, curves[place][kind.curve], strict=True)),
        )
        for place in pick_methods(report, methods)
    )
    return Chart(title, kind.x_label, kind.y_label, tuple(lines))
