"""What every kind of change has."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from django.template.defaultfilters import pluralize
from pydantic import BaseModel

from retrieval.models import Collection

from .edit import Edit

# By class name, which is how a queued job names its change.
KINDS: dict[str, type["Change"]] = {}


class Outcome(NamedTuple):
    """What the user is told. With a `report`, as JSON data, the change gets a page of its own."""

    message: str
    report: dict[str, Any] | None = None


class Change(BaseModel, ABC):
    """A wanted change, as plain data that a job can carry."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        KINDS[cls.__name__] = cls

    @abstractmethod
    def size(self, collection: Collection) -> int:
        """How many pictures it has to deal with."""

    @abstractmethod
    def make(self, edit: Edit) -> Outcome:
        """Makes the change. If it raises, nothing is changed."""


def count_pictures(count: int) -> str:
    return f"{count:,} picture{pluralize(count)}"
