"""Drawings of what the descriptors see in a picture, made by the descriptors' own code."""

from collections.abc import Callable
from dataclasses import dataclass

from ..picture import Picture, Pixels
from . import bars, overlays


@dataclass(frozen=True)
class Illustration:
    """`draw` gives RGB or RGBA pixels, at most 480 wide, with no text, for light and dark pages alike."""

    title: str
    caption: str
    draw: Callable[[Picture], Pixels]


ILLUSTRATIONS: dict[str, Illustration] = {
    "diamond": Illustration(
        "Diamond",
        "Colours inside the diamond count four times as much as those in the corners.",
        overlays.diamond,
    ),
    "diamond-histograms": Illustration(
        "Diamond histograms",
        "The commonest of 256 colours, inside the diamond above the line and outside it below.",
        bars.diamond_histograms,
    ),
    "global-histogram": Illustration(
        "Global histogram",
        "How much of the whole picture has each of the commonest of 72 colours.",
        bars.global_histogram,
    ),
    "block-histograms": Illustration(
        "Block histograms",
        "The commonest of 72 colours, counted apart in each ninth of the picture.",
        bars.block_histograms,
    ),
    "haar": Illustration(
        "Haar bands",
        "In reading order: the picture at half size, then its horizontal, vertical and diagonal detail.",
        overlays.haar,
    ),
    "regions": Illustration(
        "Fuzzy regions",
        "The picture in three colours, with the largest region of each outlined and its centre marked.",
        overlays.regions,
    ),
    "signatures": Illustration(
        "Region signatures",
        "The distance from each region's centre to its outline, going once round, darkest region first.",
        bars.signatures,
    ),
}
