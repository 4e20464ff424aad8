from dataclasses import asdict
from typing import Any

from ninja import Router, Schema, Status

from retrieval.models import Collection, Job
from retrieval.services import access
from retrieval.services.access.accounts import Role
from retrieval.services.catalogue import collections, deletion
from retrieval.services.features import progress

from .base import Request, allow
from .jobs import JobOut

router = Router()


class CollectionIn(Schema):
    name: str
    description: str = ""


class CollectionChange(Schema):
    name: str | None = None
    description: str | None = None


class CollectionOut(CollectionIn):
    slug: str


class CollectionState(CollectionOut):
    images: int
    pending: int
    failed: int
    binned: int
    seconds_left: int | None


def _state(collection: Collection) -> dict[str, Any]:
    return CollectionOut.from_orm(collection).dict() | asdict(progress.get_progress(collection))


@router.get("/collections", response=list[CollectionOut])
def list_collections(request: Request) -> Any:
    return access.visible_collections(request.user)


@router.post("/collections", response={201: CollectionState}, auth=allow(Role.EDITOR))
def create_collection(request: Request, body: CollectionIn) -> Status[dict[str, Any]]:
    return Status(201, _state(collections.create(body.name, body.description)))


@router.get("/collections/{slug}", response=CollectionState)
def get_collection(request: Request, slug: str) -> dict[str, Any]:
    """Everything is searchable once `pending` is 0. `failed` pictures are not among `images`."""
    return _state(access.get_collection(request.user, slug))


@router.patch("/collections/{slug}", response=CollectionState, auth=allow(Role.EDITOR))
def update_collection(request: Request, slug: str, body: CollectionChange) -> dict[str, Any]:
    collection = access.get_collection(request.user, slug)
    new = CollectionIn.from_orm(collection).dict() | body.dict(exclude_none=True)
    collections.update(collection, **new)
    return _state(collection)


@router.delete("/collections/{slug}", response={202: JobOut}, auth=allow(Role.ADMINISTRATOR))
def delete_collection(request: Request, slug: str) -> Status[Job]:
    """For good, with all its pictures."""
    return Status(202, deletion.start_deleting(access.get_collection(request.user, slug)))
