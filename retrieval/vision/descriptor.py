"""What a descriptor is."""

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
