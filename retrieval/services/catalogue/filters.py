"""Narrowing a collection, the same way in the gallery, in search and in bulk changes."""

from datetime import date, datetime, time
from typing import Annotated

from django.db.models import F, Q
from django.utils import timezone
from pydantic import Field

from retrieval import limits
from retrieval.models import Collection, Image
from retrieval.models.caseless import ContainsCaseless
from retrieval.models.images import ImageQuerySet
from retrieval.services.options import Options

from . import categories, names

Side = Annotated[int, Field(ge=1, le=limits.PIXELS)]
Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(9000, 1, 1))]


class ImageFilter(Options):
    category: list[str] = Field([], max_length=limits.EXAMPLES, description="Only these categories.")
    unlabelled: bool = Field(False, description="Only pictures with no category, or those as well.")
    name: str = Field("", max_length=limits.NAME_LENGTH, description="Only names that contain this.")
    min_size: Side | None = Field(None, description="The longer side has at least this many pixels.")
    max_size: Side | None = Field(None, description="The longer side has at most this many pixels.")
    since: Day | None = Field(None, description="Added on or after this day.")
    until: Day | None = Field(None, description="Added on or before this day.")

    @property
    def narrows(self) -> bool:
        return any(getattr(self, field) for field in ImageFilter.model_fields)

    def images(self, collection: Collection, status: Image.Status = Image.Status.LIVE) -> ImageQuerySet:
        labels = Q(category=None) if self.unlabelled else Q()
        if self.category:
            labels |= Q(category__in=[categories.find(collection, name) for name in self.category])
        images = collection.images.filter(labels, status=status)
        if self.name:
            part = names.make_storable(self.name).strip()
            # The quicker LIKE can be trusted with the cases of ASCII letters only.
            images = images.filter(
                Q(name__icontains=part) if part.isascii() else ContainsCaseless(F("name"), part)
            )
        if self.min_size:
            images = images.filter(Q(width__gte=self.min_size) | Q(height__gte=self.min_size))
        if self.max_size:
            images = images.filter(width__lte=self.max_size, height__lte=self.max_size)
        if self.since:
            images = images.filter(added_at__gte=timezone.make_aware(datetime.combine(self.since, time.min)))
        if self.until:
            images = images.filter(added_at__lte=timezone.make_aware(datetime.combine(self.until, time.max)))
        return images
