"""Reading a finished evaluation."""

import json
from functools import cached_property
from typing import Any

from retrieval.errors import NotFoundError, UserError
from retrieval.models import Job

from . import runs
from .figures import Detail, Summary


class Report:
    """A finished evaluation's figures. Each part is read from the database only when it is needed."""

    def __init__(self, job: Job) -> None:
        if job.state != Job.State.DONE:
            raise UserError(f"Evaluation {job.pk} has no figures: its state is “{job.state}”.")
        self.job, self.options = job, runs.get_options(job)
        self.summary: Summary = self._read("summary")[0]
        self.methods, self.categories = self.summary["methods"], self.summary["categories"]

    @cached_property
    def scores(self) -> list[list[list[float]]]:
        """By category, then method, then measure."""
        return self._read("scores")[0]

    def category(self, place: int) -> tuple[list[list[float]], list[Detail], list[str]]:
        """Each method's scores and details in one category, and the names that details refer to."""
        if not 0 <= place < len(self.categories):
            raise NotFoundError(f"Evaluation {self.job.pk} has no category {place}.")
        scores, details, names = self._read(f"scores__{place}", f"details__{place}", "names")
        return scores, list(map(json.loads, details)), names

    def method_index(self, name: str) -> int:
        return self._find_index(name, [method["name"] for method in self.methods], "method")

    def measure_index(self, key: str) -> int:
        return self._find_index(key, [measure.key for measure in self.options.measures], "measure")

    @property
    def protocol(self) -> str:
        """How the figures came about, in words that can go under a published table."""
        summary = self.summary
        queries = (
            f"a sample of {summary['queries']:,} queries (up to {summary['sample']:,} per category, "
            f"seed {self.options.seed})"
            if summary["sample"]
            else f"{summary['queries']:,} queries"
        )
        rule = "counted as its own first hit" if self.options.count_query else "left out of its own ranking"
        return f"{summary['pictures']:,} labelled pictures; {queries}, each {rule}."

    @property
    def warnings(self) -> list[str]:
        left_out, skipped = self.summary["left_out"], self.summary["skipped"]
        found = []
        if left_out:
            found.append(
                f"{left_out:,} of the labelled pictures had not been indexed for every method. "
                "They were left out for all methods, so that the comparison is fair."
            )
        if skipped:
            found.append(f"Not measured, since no picture had been indexed for it: {', '.join(skipped)}.")
        return found

    def as_json(self) -> dict[str, Any]:
        summary, by_name = self.summary, self.options.by_name
        methods = {
            method["name"]: {
                **by_name(method["scores"]),
                "margins": by_name(method["margins"]),
                "milliseconds": method["milliseconds"],
                "descriptors": method["descriptors"],
                "curves": method["curves"],
                "categories": {
                    category["name"]: by_name(scores[place])
                    for category, scores in zip(self.categories, self.scores, strict=True)
                },
            }
            for place, method in enumerate(self.methods)
        }
        facts = {key: value for key, value in summary.items() if key not in ("methods", "categories")}
        return {"id": self.job.pk, **facts, "methods": methods}

    def _read(self, *parts: str) -> Any:
        row = Job.objects.filter(pk=self.job.pk).values_list(*(f"result__{part}" for part in parts)).first()
        if row is None:
            raise NotFoundError(f"Evaluation {self.job.pk} has been deleted.")
        return row

    def _find_index(self, wanted: str, known: list[str], kind: str) -> int:
        if wanted not in known:
            raise NotFoundError(
                f"Evaluation {self.job.pk} has no {kind} {wanted!r}. It has {', '.join(known)}."
            )
        return known.index(wanted)
