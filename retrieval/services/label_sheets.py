"""Labelling a collection from a CSV file, and writing its labels to one."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from django.template.defaultfilters import pluralize
from pydantic import ConfigDict

from retrieval import limits
from retrieval.files import labels, single
from retrieval.models import Collection

from . import names
from .changes import Change, Edit, Outcome
from .changes.ordering import AT_ONCE

# How many of a label file's unused rows are listed.
LISTED = 1000


class ImportLabels(Change):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    name: str
    data: bytes
    encoding: str

    def size(self, collection: Collection) -> int:
        """Even one row is held against every name."""
        return max(self.data.count(b"\n"), collection.images.live()[: AT_ONCE + 1].count())

    def make(self, edit: Edit) -> Outcome:
        wanted, problems = _match(edit.collection, single.parse_labels(self.name, self.data, self.encoding))
        count = edit.label(wanted)
        report = {
            "categories": sorted(set(wanted.values()) - {""})[:31],
            "problems": [asdict(replace(each, name=names.storable(each.name))) for each in problems[:LISTED]],
            "unused": len(problems),
        }
        return Outcome(f"Changed {count:,} label{pluralize(count)} from {self.name}.", report)


def _match(
    collection: Collection, rows: list[labels.LabelRow]
) -> tuple[dict[int, str], list[labels.Problem]]:
    too_long = f"Its category has more than {limits.TITLE_LENGTH} characters."
    refused = {
        row.line: labels.Problem(row.line, row.name, too_long)
        for row in rows
        if len(names.tidy(row.category)) > limits.TITLE_LENGTH
    }
    rows = [row for row in rows if row.line not in refused]
    matches = labels.match_rows(rows, collection.images.live().values_list("id", "name", "sha256"))
    wanted = {pk: names.tidy(category) for pk, category in matches.categories.items()}
    return wanted, sorted([*refused.values(), *matches.problems], key=lambda problem: problem.line)


def export_csv(collection: Collection) -> Iterator[str]:
    rows = collection.images.live().order_by("name", "id").values_list("name", "category__name", "sha256")
    return labels.write_labels((name, category or "", sha256) for name, category, sha256 in rows.iterator())
