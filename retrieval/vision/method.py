"""What a method is."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class Fusion(StrEnum):
    RAW = "raw"  # the weighted sum of distances as they are
    CALIBRATED = "calibrated"  # the weighted sum of distances that were first put on one scale


@dataclass(frozen=True)
class Method:
    """A named, weighted set of descriptors, and how they are combined."""

    name: str
    title: str
    # The heading under which pickers list it: "Ours", or a paper's authors.
    family: str
    weights: Mapping[str, float]
    fusion: Fusion = Fusion.RAW
    rerank: bool = False
    # Whether matches that keypoints confirm come first. With no weights, keypoints order the rest too.
    confirm: bool = False

    @property
    def descriptors(self) -> list[str]:
        """The names of those that have any weight."""
        return [name for name, weight in self.weights.items() if weight > 0]

    @property
    def features(self) -> list[str]:
        """The names of all that it compares."""
        return self.descriptors + ["keypoints"] * self.confirm
