"""Changes to chosen pictures: labelling them, and the bin."""

from abc import ABC

from retrieval.models import Collection

from .base import Change, Outcome, count_pictures
from .edit import Edit


class _OfPictures(Change, ABC):
    ids: list[int]

    def size(self, collection: Collection) -> int:
        return len(self.ids)


class Label(_OfPictures):
    """Gives the pictures one category. A blank one removes their labels."""

    category: str

    def make(self, edit: Edit) -> Outcome:
        count = edit.label(dict.fromkeys(self.ids, self.category))
        if not self.category:
            return Outcome(f"Unlabelled {count_pictures(count)}." if count else "They had no label.")
        return Outcome(
            f"Labelled {count_pictures(count)} “{self.category}”."
            if count
            else f"They were already labelled “{self.category}”."
        )


class LabelEach(Change):
    """Gives each picture its own category, unless it no longer has the one that `expected` gives it."""

    categories: dict[int, str]
    expected: dict[int, int | None] = {}

    def size(self, collection: Collection) -> int:
        return len(self.categories)

    def make(self, edit: Edit) -> Outcome:
        overtaken = {pk for pk, now in edit.categories_of(self.expected).items() if now != self.expected[pk]}
        count = edit.label({pk: name for pk, name in self.categories.items() if pk not in overtaken})
        left = f" Left alone: {count_pictures(len(overtaken))} relabelled meanwhile." if overtaken else ""
        return Outcome(f"Labelled {count_pictures(count)}.{left}")


class Bin(_OfPictures):
    def make(self, edit: Edit) -> Outcome:
        count = edit.bin(self.ids)
        return Outcome(f"Moved {count_pictures(count)} to the bin." if count else "They were already binned.")


class Restore(_OfPictures):
    def make(self, edit: Edit) -> Outcome:
        count = edit.restore(self.ids)
        return Outcome(f"Restored {count_pictures(count)}." if count else "They were no longer in the bin.")
