"""The changes that pages make to many pictures: at once if those are few, and else by a job."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.template.defaultfilters import pluralize
from pydantic import BaseModel, ConfigDict

from retrieval.errors import NotFoundError
from retrieval.files import single
from retrieval.files.labels import Problem
from retrieval.models import Category, Collection, Job

from . import categories, deletion, jobs, labelling, names

KIND = "change"
# A change to more pictures than this would hold up its page.
AT_ONCE = 2000
# How many of a label file's unused rows are listed.
LISTED = 1000


class Outcome(BaseModel):
    message: str
    # What undoes it: a LabelChange's id, or the revision in which pictures went to the bin.
    label_change: int | None = None
    binned_in: int | None = None
    # Of a label file: the first rows that were not used, and how many there are in all.
    problems: list[Problem] | None = None
    unused: int = 0


class Change(BaseModel, ABC):
    """Plain data, so that a job can carry it."""

    @abstractmethod
    def size(self, collection: Collection) -> int:
        """How many pictures it has to deal with."""

    @abstractmethod
    def make(self, collection: Collection) -> Outcome: ...


class _OfPictures(Change, ABC):
    ids: list[int]

    def size(self, collection: Collection) -> int:
        return len(self.ids)


class _OfCategory(Change, ABC):
    category_id: int

    def size(self, collection: Collection) -> int:
        return self.category(collection).images.count()

    def category(self, collection: Collection) -> Category:
        if category := collection.categories.filter(pk=self.category_id).first():
            return category
        raise NotFoundError("That category has been deleted.")


class Label(_OfPictures):
    # Blank removes the label.
    category: str

    def make(self, collection: Collection) -> Outcome:
        change = labelling.assign(collection, self.ids, self.category)
        count = pictures(change.count)
        message = f"Labelled {count} “{self.category}”." if self.category else f"Unlabelled {count}."
        return Outcome(message=message, label_change=change.pk)


class LabelEach(Change):
    categories: dict[int, str]

    def size(self, collection: Collection) -> int:
        return len(self.categories)

    def make(self, collection: Collection) -> Outcome:
        change = labelling.assign_each(collection, self.categories)
        return Outcome(message=f"Labelled {pictures(change.count)}.", label_change=change.pk)


class ImportLabels(Change):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    name: str
    data: bytes
    encoding: str

    def size(self, collection: Collection) -> int:
        """Even one row is held against every name."""
        return max(self.data.count(b"\n"), collection.images.live()[: AT_ONCE + 1].count())

    def make(self, collection: Collection) -> Outcome:
        rows = single.parse_labels(self.name, self.data, self.encoding)
        change, problems = labelling.import_rows(collection, rows)
        message = f"Changed {change.count:,} label{pluralize(change.count)}"
        listed = [replace(each, name=names.storable(each.name)) for each in problems[:LISTED]]
        return Outcome(message=message, label_change=change.pk, problems=listed, unused=len(problems))


class UndoLabels(Change):
    change_id: int

    def size(self, collection: Collection) -> int:
        return sum(collection.label_changes.filter(pk=self.change_id).values_list("count", flat=True))

    def make(self, collection: Collection) -> Outcome:
        change = labelling.undo(collection, self.change_id)
        return Outcome(message=f"Put back the labels of {pictures(change.count)}.")


class Bin(_OfPictures):
    def make(self, collection: Collection) -> Outcome:
        moved = deletion.to_bin(collection, self.ids)
        return Outcome(message=f"Moved {pictures(moved)} to the bin.", binned_in=collection.revision)


class Restore(_OfPictures):
    def make(self, collection: Collection) -> Outcome:
        return Outcome(message=f"Restored {pictures(deletion.restore(collection, self.ids))}.")


class RenameCategory(_OfCategory):
    name: str

    def size(self, collection: Collection) -> int:
        merges = categories.namesake(self.category(collection), self.name)
        return super().size(collection) if merges else 0

    def make(self, collection: Collection) -> Outcome:
        category = self.category(collection)
        before, after = category.name, categories.rename(category, self.name)
        verb = "Renamed “{}” to “{}”." if after.pk == self.category_id else "Merged “{}” into “{}”."
        return Outcome(message=verb.format(before, after))


class DeleteCategory(_OfCategory):
    def make(self, collection: Collection) -> Outcome:
        categories.delete(category := self.category(collection))
        return Outcome(message=f"Deleted “{category}”. Its pictures are now unlabelled.")


_KINDS: dict[str, type[Change]] = {
    kind.__name__: kind
    for kind in (Label, LabelEach, ImportLabels, UndoLabels, Bin, Restore, RenameCategory, DeleteCategory)
}


def pictures(count: int) -> str:
    return f"{count:,} picture{pluralize(count)}"


def request(collection: Collection, change: Change) -> Outcome | Job:
    """A small change waits too while an earlier one does, which would otherwise overwrite it."""
    unfinished = collection.jobs.filter(kind=KIND, state__in=Job.OPEN)
    if change.size(collection) <= AT_ONCE and not unfinished.exists():
        return change.make(collection)
    return collection.jobs.create(
        kind=KIND, params={"change": type(change).__name__, "json": change.model_dump_json()}
    )


def run(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    """The change and the job's end are one transaction, so it is made whole and once, or not at all."""
    change = _KINDS[job.params["change"]].model_validate_json(job.params["json"])
    with transaction.atomic():
        result = change.make(job.owner).model_dump(mode="json")
        if not jobs.close(job, Job.State.DONE, result=result, params={}):
            raise jobs.InterruptedJobError
    return result
