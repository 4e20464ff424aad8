"""Changes to categories: making, renaming, merging and deleting them."""

from retrieval.errors import NotFoundError, UserError
from retrieval.models import Category, Collection, Image

from .. import categories, names
from .base import Change, Outcome
from .edit import Edit

_GONE = "That category has been deleted."


class CreateCategory(Change):
    name: str
    exist_ok: bool = False

    def size(self, collection: Collection) -> int:
        return 0

    def make(self, edit: Edit) -> Outcome:
        name = names.validate(self.name, "category")
        if other := categories.find_or_none(edit.collection, name):
            message = f"There is already a category “{other}”."
            if not self.exist_ok:
                raise UserError(message)
            return Outcome(message)
        return Outcome(f"Created the category “{edit.create_category(name)}”.")


class RenameCategory(Change):
    """Renames a category or, if another has that name and `may_merge`, merges it into that one."""

    category_id: int
    name: str
    may_merge: bool = True

    def size(self, collection: Collection) -> int:
        return self.category(collection).images.count() if self.merges_into(collection) else 0

    def category(self, collection: Collection) -> Category:
        if category := collection.categories.filter(pk=self.category_id).first():
            return category
        raise NotFoundError(_GONE)

    def merges_into(self, collection: Collection) -> Category | None:
        other = categories.find_or_none(collection, self.name)
        return other if other and other.pk != self.category_id else None

    def make(self, edit: Edit) -> Outcome:
        category, name = self.category(edit.collection), names.validate(self.name, "category")
        before, other = category.name, self.merges_into(edit.collection)
        if other is None:
            edit.rename_category(category, name)
            return Outcome(f"Renamed “{before}” to “{name}”.")
        if not self.may_merge:
            raise UserError(f"There is already a category “{other}”.")
        edit.delete_category(category, successor=other)
        return Outcome(f"Merged “{before}” into “{other}”.")


class DeleteCategories(Change):
    ids: list[int]

    def size(self, collection: Collection) -> int:
        return Image.objects.filter(category__in=collection.categories.filter(id__among=self.ids)).count()

    def make(self, edit: Edit) -> Outcome:
        found = list(edit.collection.categories.filter(id__among=self.ids))
        if not found:
            raise NotFoundError(_GONE)
        for category in found:
            edit.delete_category(category)
        if len(found) > 1:
            return Outcome(f"Deleted {len(found):,} categories. Their pictures are now unlabelled.")
        return Outcome(f"Deleted the category “{found[0]}”. Its pictures are now unlabelled.")
