"""Who may do what: accounts and their roles, and finding what a user may see."""

from .lookup import (
    AnyUser,
    can_see_file,
    get_collection,
    get_image,
    get_job,
    visible_collections,
    visible_images,
)

__all__ = [
    "AnyUser",
    "can_see_file",
    "get_collection",
    "get_image",
    "get_job",
    "visible_collections",
    "visible_images",
]
