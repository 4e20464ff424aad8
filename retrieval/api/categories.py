from django.http import HttpRequest
from ninja import Router, Schema, Status

from retrieval.models import Category
from retrieval.services import categories, changes, collections
from retrieval.services.accounts import Role

from .base import allow, caller

router = Router(auth=allow(Role.EDITOR))
CATEGORIES = "/collections/{slug}/categories"


class CategoryIn(Schema):
    name: str


class CategoryOut(CategoryIn):
    id: int


class CategorySize(CategoryOut):
    images: int


@router.get(CATEGORIES, response=list[CategorySize], auth=allow(Role.VIEWER))
def list_categories(request: HttpRequest, slug: str) -> list[categories.CategorySize]:
    return categories.sizes(collections.by_slug(slug))


@router.post(CATEGORIES, response=CategoryOut)
def create_category(request: HttpRequest, slug: str, body: CategoryIn) -> Category:
    """Answers with the category of that name, made if it is new."""
    collection = collections.by_slug(slug)
    changes.apply(collection, changes.CreateCategory(name=body.name, exist_ok=True), caller(request))
    return categories.find(collection, body.name)


@router.patch(CATEGORIES + "/{int:category_id}", response=CategoryOut)
def rename_category(request: HttpRequest, slug: str, category_id: int, body: CategoryIn) -> Category:
    """Giving it the name of another category merges it into that one."""
    collection = collections.by_slug(slug)
    changes.apply(
        collection, changes.RenameCategory(category_id=category_id, name=body.name), caller(request)
    )
    return categories.find(collection, body.name)


@router.delete(CATEGORIES + "/{int:category_id}", response={204: None})
def delete_category(request: HttpRequest, slug: str, category_id: int) -> Status[None]:
    """Its pictures stay, unlabelled."""
    changes.apply(collections.by_slug(slug), changes.DeleteCategory(category_id=category_id), caller(request))
    return Status(204, None)
