"""Groups of copies, and the best copy in each."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.db import transaction
from django.db.models import Count, QuerySet

from retrieval.errors import NotFoundError, UnreadablePictureError
from retrieval.models import Collection, Image, Job
from retrieval.vision import decoding
from retrieval.vision.copies import choose_method, find_copies
from retrieval.vision.encoders import DINOV2
from retrieval.vision.picture import Picture

from .. import choice, renditions
from ..jobs import Progress
from . import scans

logger = logging.getLogger(__name__)

KIND = "duplicates"


@dataclass(frozen=True)
class Group:
    """The live versions of one picture, the one to keep first."""

    id: int
    images: list[Image]

    @cached_property
    def labels_disagree(self) -> bool:
        return len({image.category_id for image in self.images} - {None}) > 1

    @cached_property
    def redundant(self) -> list[Image]:
        """Those that can go with no loss, as things are now."""
        live = {image.pk for image in self.images}
        return [] if self.labels_disagree else [image for image in self.images if image.copy_of in live]


def current(collection: Collection, retry: bool = False) -> Job:
    return scans.current(collection, KIND, reads_labels=False, retry=retry)


def scan(job: Job, progress: Progress) -> dict[str, int]:
    collection = job.owner
    learned = DINOV2.name in choice.method(collection, choice.AUTO).weights
    method = choose_method(learned)
    hashes = dict(collection.images.live().values_list("id", "sha256"))
    groups = find_copies(hashes, method, choice.spaces(collection, method.weights), _load, progress)
    with transaction.atomic():
        collection.images.filter(copy_group__isnull=False).update(
            copy_group=None, copy_rank=None, copy_of=None
        )
        for group in groups:
            first: dict[str, int] = {}
            for rank, pk in enumerate(group):
                keeper = first.setdefault(hashes[pk], pk)
                Image.objects.filter(pk=pk).update(
                    copy_group=min(group), copy_rank=rank, copy_of=None if keeper == pk else keeper
                )
    return {"groups": len(groups)}


def _load(sha256: str) -> Picture | None:
    """None for a picture that is gone or damaged. A storage that does not answer still fails the scan."""
    try:
        return decoding.decode(renditions.get(sha256))
    except (NotFoundError, UnreadablePictureError) as error:
        logger.warning("Could not compare the picture %s: %s", sha256, error)
        return None


def group_ids(collection: Collection) -> QuerySet:
    """Of the groups that still have more than one picture in the collection."""
    members = collection.images.filter(copy_group__isnull=False).live()
    sizes = members.values("copy_group").annotate(members=Count("id"))
    return sizes.filter(members__gt=1).order_by("copy_group").values_list("copy_group", flat=True)


def groups(collection: Collection, wanted: Iterable[int] | None = None) -> list[Group]:
    """All groups, or the wanted ones, without the pictures that have left the collection since the scan."""
    found = defaultdict(list)
    members = collection.images.filter(
        copy_group__among=list(group_ids(collection) if wanted is None else wanted)
    )
    for image in members.live().select_related("category").order_by("copy_group", "copy_rank"):
        found[image.copy_group].append(image)
    return [Group(pk, images) for pk, images in found.items() if pk is not None]
