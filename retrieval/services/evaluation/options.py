"""The settings of an evaluation. Pages, the API and the command share them."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, field_validator

from retrieval import limits

from ..options import Options

# Up to this many labelled pictures, all are queries. Beyond it, about SAMPLED_QUERIES are.
SAMPLE_ABOVE = 10_000
SAMPLED_QUERIES = 2_000

Cutoff = Annotated[int, Field(ge=1, le=limits.RESULTS)]


class Measure(NamedTuple):
    key: str
    label: str


class EvaluationOptions(Options):
    methods: list[str] = Field([], fail_fast=True, description="Names from /methods; all unless given.")
    k: list[Cutoff] = Field(
        [10, 20, 50],
        min_length=1,
        max_length=limits.CUTOFFS,
        description="The ranks at which precision and recall are taken.",
    )
    count_query: bool = Field(False, description="Count the query as its own first hit, as both papers do.")
    sample: int | None = Field(
        None,
        ge=0,
        lt=2**31,
        description=f"Queries per category; 0 for all. By default all, up to {SAMPLE_ABOVE:,} pictures.",
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Chooses the sample.")

    @field_validator("k")
    @classmethod
    def _ascending(cls, cutoffs: list[int]) -> list[int]:
        return sorted(set(cutoffs))

    @classmethod
    def parse_text(cls, values: Mapping[str, Any]) -> Self:
        """Parses a form or a command line, where `k` is text such as "10, 20"."""
        return cls.parse({**values, "k": values.get("k", "").replace(",", " ").split()})

    @property
    def measures(self) -> list[Measure]:
        """The measures that are taken, in the order of every list of scores."""
        return [
            Measure("map", "mAP"),
            *(Measure(f"precision-{k}", f"P@{k}") for k in self.k),
            *(Measure(f"recall-{k}", f"R@{k}") for k in self.k),
        ]

    def by_name(self, scores: list[Any]) -> dict[str, Any]:
        """A list of scores as JSON shows it."""
        cutoffs = list(map(str, self.k))
        return {
            "map": scores[0],
            "precision": dict(zip(cutoffs, scores[1 : 1 + len(cutoffs)], strict=True)),
            "recall": dict(zip(cutoffs, scores[1 + len(cutoffs) :], strict=True)),
        }
