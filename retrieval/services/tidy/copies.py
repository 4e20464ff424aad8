"""Groups of copies, and the best copy in each."""

import logging
from collections import defaultdict
from collections.abc import Iterable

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


def current(collection: Collection, retry: bool = False) -> Job:
    return scans.current(collection, KIND, reads_labels=False, retry=retry)


def scan(job: Job, progress: Progress) -> dict[str, int]:
    collection = job.owner
    learned = DINOV2.name in choice.method(collection, choice.AUTO).weights
    method = choose_method(learned)
    hashes = dict(collection.images.live().values_list("id", "sha256"))
    groups = find_copies(hashes, method, choice.spaces(collection, method.weights), _load, progress)
    with transaction.atomic():
        collection.images.filter(copy_group__isnull=False).update(copy_group=None)
        for group in groups:
            Image.objects.filter(id__among=group).update(copy_group=min(group))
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


def groups(collection: Collection, wanted: Iterable[int] | None = None) -> list[list[Image]]:
    """All groups, or the wanted ones. Each has its best copy first."""
    found = defaultdict(list)
    members = collection.images.filter(
        copy_group__among=list(group_ids(collection) if wanted is None else wanted)
    )
    for image in members.live().select_related("category"):
        found[image.copy_group].append(image)
    return sorted((sorted(group, key=_merit) for group in found.values()), key=lambda group: group[0].name)


def spare(collection: Collection) -> list[int]:
    """Every copy but the best of its group."""
    return [image.pk for group in groups(collection) for image in group[1:]]


def _merit(image: Image) -> tuple[int, int, bool, int, str]:
    """Most pixels, then most bytes, then having a label, then the plainest name."""
    return -image.width * image.height, -image.size, image.category_id is None, len(image.name), image.name
