"""Finds collections, pictures and jobs for a user. What the user may not see does not exist."""

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import QuerySet
from django.utils import timezone

from retrieval.errors import NotFoundError
from retrieval.models import Collection, Image, Job, QueryPicture
from retrieval.services.catalogue import names

from .accounts import Role, has_role

AnyUser = User | AnonymousUser


def visible_collections(user: AnyUser) -> QuerySet[Collection]:
    """The collections that a user may see, which is all of them."""
    return Collection.objects.all() if has_role(user, Role.VIEWER) else Collection.objects.none()


def get_collection(user: AnyUser, slug: str) -> Collection:
    collection = visible_collections(user).filter(slug=names.clean(slug)).first()
    if collection is None:
        raise NotFoundError(f"There is no collection {slug!r}.")
    return collection


def get_job(user: AnyUser, job_id: int, kind: str | None = None) -> Job:
    """A job, of that kind if one is given. Its parameters and result are read only when they are used."""
    job = Job.objects.filter(pk=job_id).defer("params", "result").first()
    if job is None or kind not in (None, job.kind) or not has_role(user, Role.VIEWER):
        raise NotFoundError(f"There is no job {job_id}.")
    return job


def visible_images(user: AnyUser) -> QuerySet[Image]:
    """The pictures that a user may see. Those in the bin are for editors."""
    images = Image.objects.all()
    return images if has_role(user, Role.EDITOR) else images.exclude(status=Image.Status.BINNED)


def get_image(user: AnyUser, image_id: int) -> Image:
    image = visible_images(user).select_related("collection", "category").filter(pk=image_id).first()
    if image is None:
        raise NotFoundError(f"There is no picture {image_id}.")
    return image


def can_see_file(user: AnyUser, sha256: str) -> bool:
    """Whether this is the hash of a picture that the user may see, or of one of their own queries."""
    return (
        Image.objects.live().filter(sha256=sha256).exists()  # Most are, and this needs no look at the role.
        or visible_images(user).filter(sha256=sha256).exists()
        or QueryPicture.objects.filter(
            user=user.pk, file__sha256=sha256, file__keep_until__gt=timezone.now()
        ).exists()
    )
