"""The admin console. Every change in it goes through a service."""

from django.contrib import admin

from . import access, collections, images
from .site import site

__all__ = ["access", "collections", "images", "site"]

admin.site = site  # the one that the project's URLs mount
