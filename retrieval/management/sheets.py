"""Label sheets on the command line."""

import sys
from pathlib import Path

from retrieval.files import single
from retrieval.models import ChangeRecord, Collection
from retrieval.services import changes, names
from retrieval.services.label_sheets import ImportLabels

from .terminal import printable


def read_sheet(path: Path, encoding: str) -> ImportLabels:
    with path.open("rb") as file:
        data = single.read_sheet(str(path), file)
    single.parse_labels(str(path), data, encoding)  # so that a bad one stops the command at once
    return ImportLabels(name=names.storable(path.name), data=data, encoding=encoding)


def import_sheet(collection: Collection, sheet: ImportLabels) -> ChangeRecord:
    """Labels the collection, and lists the rows that were not used on standard error."""
    record = changes.apply(collection, sheet)
    for problem in (record.report or {})["problems"]:
        print(printable("Labels, line {line}: {name}: {reason}".format(**problem)), file=sys.stderr)
    return record
