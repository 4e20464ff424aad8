"""An evaluation's TREC files. They grow with the square of the collection, so they are made on demand."""

from collections.abc import Iterator

import numpy as np

from retrieval.errors import UserError
from retrieval.reports import trec

from . import runs
from .dataset import Dataset
from .report import Report


class TrecFiles:
    """Writes a report's qrels and runs, a query at a time."""

    def __init__(self, report: Report) -> None:
        self._report, collection = report, report.job.owner
        self._raise_if_changed(runs.describe_outdated(report.job))
        names = [method["name"] for method in report.methods]
        self._dataset = Dataset(collection, report.options.model_copy(update={"methods": names}))
        rows = collection.images.live().values_list("id", "name", "sha256").iterator(5000)
        pictures = {pk: (name, sha256) for pk, name, sha256 in rows}
        collection.refresh_from_db()
        self._raise_if_changed(runs.describe_outdated(report.job))
        if [each["descriptors"] for each in report.methods] != [m.features for m in self._dataset.methods]:
            self._raise_if_changed("A model has been turned on or off.")
        self._names = np.array(trec.identifiers([pictures[pk] for pk in self._dataset.ids.tolist()]), object)

    def qrels(self) -> Iterator[str]:
        for category, queries in self._dataset.queries.items():
            members = np.flatnonzero(self._dataset.labels == category)
            for query in queries:
                relevant = members if self._dataset.options.count_query else members[members != query]
                yield trec.write_judgements(self._names[query], self._names[relevant])

    def run(self, name: str) -> Iterator[str]:
        method = self._dataset.methods[self._report.method_index(name)]
        return (
            trec.write_ranking(self._names[ranked.query], self._names[ranked.rows].tolist(), name)
            for ranked in self._dataset.rankings(method)
        )

    @staticmethod
    def _raise_if_changed(change: str) -> None:
        if change:
            raise UserError(f"{change} The rankings would not match the figures: run the evaluation again.")
