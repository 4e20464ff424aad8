from .access import ApiToken, SignInLink
from .collections import Category, Collection, LabelChange
from .images import Feature, Image, LooseFile
from .lookups import Among
from .work import Job, ModelState, Setting, Worker

__all__ = [
    "Among",
    "ApiToken",
    "Category",
    "Collection",
    "Feature",
    "Image",
    "Job",
    "LabelChange",
    "LooseFile",
    "ModelState",
    "Setting",
    "SignInLink",
    "Worker",
]
