"""What a descriptor is, and how one is registered."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from .distances import Distance
from .picture import Floats, Picture


class Aspect(StrEnum):
    """What a descriptor looks at. Each aspect is one slider on the search page."""

    CONTENT = "content"
    COLOUR = "colour"
    TEXTURE = "texture"
    SHAPE = "shape"


@dataclass(frozen=True)
class Descriptor:
    """Turns a picture into `size` finite float32 numbers that depend on that picture alone.

    Raise `version` whenever the numbers change: stored vectors are then recomputed.
    """

    name: str
    version: int
    aspect: Aspect
    summary: str
    size: int
    extract: Callable[[Picture], Floats]
    distance: Distance
    # Gaussian-normalise each component over the collection, at search time, before `distance`.
    standardised: bool = False
    # The downloaded model that `extract` needs, by its name in `encoders.MODELS`.
    model: str | None = None


DESCRIPTORS: dict[str, Descriptor] = {}


def register(*descriptors: Descriptor) -> None:
    """Adds descriptors to this process's extraction, methods and sliders, at import or at any time later."""
    for descriptor in descriptors:
        if DESCRIPTORS.setdefault(descriptor.name, descriptor) is not descriptor:
            raise ValueError(f"There already is a descriptor {descriptor.name!r}.")
