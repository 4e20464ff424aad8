"""Which method a name stands for in a collection, and the spaces that it ranks in."""

from collections.abc import Iterable

from retrieval import index
from retrieval.errors import UserError
from retrieval.models import Collection
from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.encoders import MODELS
from retrieval.vision.method import Method
from retrieval.vision.methods import AUTO_CHOICES, METHODS
from retrieval.vision.ranking import Space

from . import learned

AUTO = "auto"
# `auto` passes over a model while more than this share of a collection still waits for it.
BEHIND = 0.02


def available() -> list[Method]:
    """`auto`, then every method whose models are turned on."""
    enabled = learned.states().keys()
    return [AUTO_CHOICES[0], *(method for method in METHODS.values() if _models(method.weights) <= enabled)]


def method(collection: Collection, name: str, *, encoding: bool = False) -> Method:
    """`encoding` says that a query picture will have to go through the method's models, here."""
    if name == AUTO:
        usable = learned.ready_here() if encoding else list(learned.states())
        return next(each for each in AUTO_CHOICES if _covers(collection, each, usable))
    if name not in METHODS:
        raise UserError(f"There is no method {name!r}. Methods: {', '.join([AUTO, *METHODS])}.")
    require(METHODS[name].weights, f"The method {name}")
    return METHODS[name]


def require(descriptors: Iterable[str], purpose: str) -> None:
    """Raises unless the models of these descriptors are turned on."""
    for model in _models(descriptors):
        if MODELS[model].optional and model not in learned.states():
            raise UserError(
                f"{purpose} needs {MODELS[model].title}, which is off. An administrator can turn it on "
                f"in the admin console, or with `cbir models enable {model}`."
            )


def spaces(collection: Collection, descriptors: Iterable[str]) -> dict[str, Space]:
    found = index.spaces(collection, [DESCRIPTORS[name] for name in descriptors])
    return {space.descriptor.name: space for space in found}


def _models(descriptors: Iterable[str]) -> set[str]:
    return {model for name in descriptors if (model := DESCRIPTORS[name].model)}


def _covers(collection: Collection, method: Method, usable: list[str]) -> bool:
    models = _models(method.weights)
    if not models:
        return True
    if not models.issubset(usable):
        return False
    sizes = [len(space.ids) for space in spaces(collection, method.weights).values()]
    waiting = collection.images.live().filter(due__in=models)
    return min(sizes) > (1 - BEHIND) * max(sizes) and not waiting[int(min(sizes) * BEHIND) :].exists()
