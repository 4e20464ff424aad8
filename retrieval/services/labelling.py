"""Gives pictures their categories, in a way that can be undone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter

from django.db import connection, transaction

from retrieval import limits
from retrieval.errors import NotFoundError
from retrieval.files import labels
from retrieval.models import Collection, Image, LabelChange

from . import categories, names


def assign(collection: Collection, ids: Iterable[int], category: str) -> LabelChange:
    """A blank category removes the label."""
    return assign_each(collection, dict.fromkeys(ids, category))


@transaction.atomic
def assign_each(collection: Collection, wanted: Mapping[int, str]) -> LabelChange:
    collection.touch()
    category_ids = categories.ids_for(collection, set(wanted.values()))
    moves: dict[tuple[int | None, int | None], list[int]] = defaultdict(list)
    for pk, before in _categories_of(collection, wanted):
        if before != (after := category_ids[wanted[pk]]):
            moves[before, after].append(pk)
    with connection.cursor() as cursor:  # A query set for each category would take most of the time.
        cursor.executemany(
            f"UPDATE {Image._meta.db_table} SET category_id = %s WHERE id = %s",
            sorted(((after, pk) for (_, after), ids in moves.items() for pk in ids), key=itemgetter(1)),
        )
    name = categories.names_by_id(collection)
    return collection.label_changes.create(
        moves=[[before, name[before], after, ids] for (before, after), ids in moves.items()],
        count=sum(map(len, moves.values())),
    )


@transaction.atomic
def undo(collection: Collection, change_id: int) -> LabelChange:
    """Puts back the old labels, but for those that were changed again since."""
    collection.touch()
    change = collection.label_changes.filter(pk=change_id).first()
    if change is None:
        raise NotFoundError("That change can no longer be undone.")
    name = categories.names_by_id(collection)
    moves = {
        pk: (name.get(before, old_name), after) for before, old_name, after, ids in change.moves for pk in ids
    }
    wanted = {pk: moves[pk][0] for pk, now in _categories_of(collection, moves) if now == moves[pk][1]}
    change.delete()
    return assign_each(collection, wanted)


def import_rows(
    collection: Collection, rows: list[labels.LabelRow]
) -> tuple[LabelChange, list[labels.Problem]]:
    too_long = f"Its category has more than {limits.TITLE_LENGTH} characters."
    refused = {
        row.line: labels.Problem(row.line, row.name, too_long)
        for row in rows
        if len(names.tidy(row.category)) > limits.TITLE_LENGTH
    }
    rows = [row for row in rows if row.line not in refused]
    matches = labels.match_rows(rows, collection.images.live().values_list("id", "name", "sha256"))
    return assign_each(collection, matches.categories), sorted(
        [*refused.values(), *matches.problems], key=lambda problem: problem.line
    )


def export_csv(collection: Collection) -> Iterator[str]:
    rows = collection.images.live().order_by("name", "id").values_list("name", "category__name", "sha256")
    return labels.write_labels((name, category or "", sha256) for name, category, sha256 in rows.iterator())


def _categories_of(collection: Collection, ids: Iterable[int]) -> Iterable[tuple[int, int | None]]:
    return Image.objects.chosen(collection, ids).values_list("id", "category")
