"""Labelling pictures from a script."""

from collections.abc import Iterable

from retrieval.models import ChangeRecord, Collection

from . import changes


def assign(collection: Collection, ids: Iterable[int], category: str) -> ChangeRecord:
    """A blank category removes the label."""
    return changes.apply(collection, changes.Label(ids=list(ids), category=category))
