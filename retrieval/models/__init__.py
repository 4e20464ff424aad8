from .access import ApiToken, SignInLink
from .collections import Category, Collection, LabelChange
from .images import Comparison, Feature, Image, LooseFile
from .lookups import Among
from .work import Job, ModelState, Setting, Worker

__all__ = [
    "Among",
    "ApiToken",
    "Category",
    "Collection",
    "Comparison",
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
