"""The admin console. Every change in it goes through a service."""

from . import access, collections, images
from .site import site

__all__ = ["access", "collections", "images", "site"]
