"""Computes the features that pictures lack. Any number of threads and machines can do so at once."""

import logging
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from django.db import transaction

from retrieval.errors import ModelUnavailableError, UserError
from retrieval.models import Collection, Feature, Image
from retrieval.models.images import ImageQuerySet
from retrieval.vision.descriptor import Descriptor
from retrieval.vision.picture import Picture

from . import learned, leases, renditions, workers

logger = logging.getLogger(__name__)

BATCH = 8

# A worker died holding a suspect. Suspects run one at a time, so only the guilty one dies again.
_suspect_running = threading.Lock()


@dataclass
class _Outcome:
    image: Image
    features: list[Feature] = field(default_factory=list)
    error: str = ""
    waits_for: str = ""


def queues(collection: Collection | None = None) -> list[ImageQuerySet]:
    """The pictures that this machine can work on, the most urgent queue first."""
    images = collection.images if collection else Image.objects
    return [images.filter(due=due) for due in (Image.DUE_NOW, *learned.ready_here())]


def extract_next(collection: Collection | None = None) -> int:
    """Works through one batch of due pictures, and returns how many those were."""
    for queue in queues(collection):
        queue = queue.order_by("-id")  # so that an upload does not wait behind a long recompute
        attempts = list(leases.free(queue).values_list("attempts", flat=True)[: 4 * BATCH])
        if any(attempts) and _suspect_running.acquire(blocking=False):
            try:
                return _extract(queue.filter(attempts__gt=0), 1)
            finally:
                _suspect_running.release()
        # Batches shrink towards the end of the queue, so that all threads finish together.
        if attempts and (done := _extract(queue.filter(attempts=0), max(1, len(attempts) // 4))):
            return done
    return 0


def _extract(queue: ImageQuerySet, count: int) -> int:
    with leases.take(queue, count) as images:
        descriptors, ready = learned.descriptors(), learned.ready_here()
        settled = Feature.objects.filter(image__in=images).exclude(state=Feature.State.REQUESTED)
        have = set(settled.values_list("image", "descriptor", "version"))
        outcomes = [
            _describe(image, [d for d in descriptors if (image.pk, d.name, d.version) not in have], ready)
            for image in images
        ]
        by_collection = defaultdict(list)
        for outcome in outcomes:
            by_collection[outcome.image.collection_id].append(outcome)
        for collection in Collection.objects.filter(id__in=by_collection):
            _save(collection, by_collection[collection.pk], descriptors)
    workers.count_finished(len(images))
    return len(images)


def _describe(image: Image, lacking: list[Descriptor], ready: list[str]) -> _Outcome:
    if image.attempts >= leases.MAX_ATTEMPTS:
        return _Outcome(image, error=f"a worker stopped on this picture {image.attempts} times in a row")
    outcome = _Outcome(
        image, waits_for=next((d.model for d in lacking if d.model and d.model not in ready), "")
    )
    possible = [descriptor for descriptor in lacking if descriptor.model in (None, *ready)]
    if not possible:
        return outcome
    try:
        picture = renditions.decode_original(image.sha256)
    except UserError as error:
        return _Outcome(image, error=str(error))
    renditions.keep(image.sha256, picture)
    for descriptor in possible:
        try:
            outcome.features.append(_feature(image, descriptor, picture))
        except ModelUnavailableError:
            outcome.waits_for = descriptor.model or ""
    return outcome


def _feature(image: Image, descriptor: Descriptor, picture: Picture) -> Feature:
    feature = Feature(
        image_id=image.pk,
        collection_id=image.collection_id,
        descriptor=descriptor.name,
        version=descriptor.version,
    )
    try:
        vector = descriptor.extract(picture)
        if vector.shape != (descriptor.size,) or not np.isfinite(vector).all():
            raise ValueError(f"the result is not {descriptor.size} finite numbers")
        feature.vector = Feature.pack(vector)
    except ModelUnavailableError:
        raise
    except Exception as error:
        logger.exception("%s failed on image %d", descriptor.name, image.pk)
        feature.state, feature.error = Feature.State.FAILED, f"{type(error).__name__}: {error}"
    return feature


@transaction.atomic
def _save(collection: Collection, outcomes: Sequence[_Outcome], descriptors: list[Descriptor]) -> None:
    revision = collection.touch()
    if learned.descriptors() != descriptors:
        return  # A model was turned on or off meanwhile. The pictures stay due.
    # A picture may have been deleted meanwhile, or asked for again, which changes its revision.
    rows = Image.objects.filter(id__in=[outcome.image.pk for outcome in outcomes])
    revisions = dict(rows.values_list("id", "revision"))
    outcomes = [outcome for outcome in outcomes if revisions.get(outcome.image.pk) == outcome.image.revision]
    Feature.objects.bulk_create(
        (feature for outcome in outcomes for feature in outcome.features),
        update_conflicts=True,
        unique_fields=["image", "descriptor"],
        update_fields=["version", "state", "error", "vector"],
    )
    for due in {outcome.waits_for for outcome in outcomes}:
        ids = [outcome.image.pk for outcome in outcomes if outcome.waits_for == due]
        Image.objects.filter(id__in=ids).update(due=due, revision=revision, **leases.RELEASED)
    for outcome in outcomes:
        if outcome.error:
            failed = Image.objects.filter(id=outcome.image.pk)
            failed.update(status=Image.Status.FAILED, error=outcome.error)
