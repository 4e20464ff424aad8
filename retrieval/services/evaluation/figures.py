"""What a finished evaluation stores. A page reads only the parts that it shows."""

from typing import TypedDict


class Curves(TypedDict):
    # Precision at the eleven levels of recall.
    interpolated: list[float]
    # At each of the summary's `depths`.
    precision: list[float]
    recall: list[float]


class MethodFigures(TypedDict):
    name: str
    title: str
    descriptors: list[str]
    # One for each of the options' `measures`, and half the width of its 95% interval.
    scores: list[float]
    margins: list[float]
    milliseconds: float
    curves: Curves


class CategoryFacts(TypedDict):
    name: str
    pictures: int
    queries: int


class Summary(TypedDict):
    pictures: int
    queries: int
    # The most queries that a category gave, or 0 if every picture was one.
    sample: int
    left_out: int
    skipped: list[str]
    depths: list[int]
    methods: list[MethodFigures]
    # Those that gave queries.
    categories: list[CategoryFacts]


class Detail(TypedDict):
    """One method on one category."""

    curves: Curves
    # Other categories, as (place in `names`, share of the first results, ids of the commonest intruders).
    confused: list[tuple[int, float, list[int]]]
    # Queries, as (id, average precision).
    worst: list[tuple[int, float]]


class Figures(TypedDict):
    summary: Summary
    # Every category that took part.
    names: list[str]
    # By category of the summary, then by method, then by measure.
    scores: list[list[list[float]]]
    # By category, then by method: a Detail as JSON text. These are most of the bulk, and a database
    # passes over text far faster than over numbers.
    details: list[list[str]]
