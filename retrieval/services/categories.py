"""Making, renaming, merging and deleting categories."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count

from retrieval.errors import NotFoundError
from retrieval.models import Category, Collection

from . import names
from .batches import batched


def ids_for(collection: Collection, wanted: Iterable[str]) -> dict[str, int | None]:
    """The id of each named category, made if it is new. A blank name stands for no category."""
    keys = {name: names.key(name) for name in sorted(wanted)}
    spellings = {key: names.checked(name, "category") for name, key in reversed(keys.items()) if key}
    ids = _ids_by_key(collection, spellings)
    new = {
        key: Category(collection=collection, name=name, key=key)
        for key, name in spellings.items()
        if key not in ids
    }
    Category.objects.bulk_create(new.values(), ignore_conflicts=True)
    ids |= _ids_by_key(collection, new)
    return {name: ids.get(key) for name, key in keys.items()}


def _ids_by_key(collection: Collection, keys: Iterable[str]) -> dict[str, int]:
    known = collection.categories.values_list("key", "id")
    return {key: pk for some in batched(keys) for key, pk in known.filter(key__in=some)}


def names_by_id(collection: Collection) -> dict[int | None, str]:
    """With "" for None, which stands for no category."""
    return {None: "", **dict(collection.categories.values_list("id", "name"))}


def create(collection: Collection, name: str) -> Category:
    ids_for(collection, [names.checked(name, "category")])
    return find(collection, name)


def find(collection: Collection, name: str) -> Category:
    category = collection.categories.filter(key=names.key(name)).first()
    if category is None:
        raise NotFoundError(f"{collection} has no category {name!r}.")
    return category


class CategorySize(NamedTuple):
    id: int
    name: str
    images: int


def sizes(collection: Collection) -> list[CategorySize]:
    labelled = collection.images.live().filter(category__in=collection.categories.all())
    counts = dict(labelled.values_list("category").annotate(Count("id")))
    return [
        CategorySize(pk, name, counts.get(pk, 0))
        for pk, name in collection.categories.values_list("id", "name")
    ]


def namesake(category: Category, name: str) -> Category | None:
    """The other category of its collection that has this name."""
    return category.collection.categories.filter(key=names.key(name)).exclude(pk=category.pk).first()


@transaction.atomic
def rename(category: Category, name: str) -> Category:
    """Giving it the name of another category merges it into that one."""
    name = names.checked(name, "category")
    category.collection.touch()
    other = namesake(category, name)
    if other is not None:
        category.images.update(category=other)
        category.delete()
        return other
    category.name, category.key = name, names.key(name)
    category.save()
    return category


@transaction.atomic
def delete(category: Category) -> None:
    """Its pictures stay, unlabelled."""
    category.collection.touch()
    category.delete()
