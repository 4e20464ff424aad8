"""Drawings of what the descriptors see in a picture, made by the descriptors' own code."""

from collections.abc import Callable
from dataclasses import dataclass

from ..encoders import DINOV2, MODELS
from ..picture import Picture, Pixels
from . import bars, overlays


@dataclass(frozen=True)
class Illustration:
    """`draw` gives RGB or RGBA pixels, at most 480 wide, with no text, for light and dark pages alike."""

    title: str
    caption: str
    draw: Callable[[Picture], Pixels]
    # The downloaded model that `draw` needs, by its name in `encoders.MODELS`.
    model: str | None = None


ILLUSTRATIONS: dict[str, Illustration] = {
    "attention": Illustration(
        "Attention",
        "DINOv2, which the default search uses, looks most at the yellow parts, and not at the margin.",
        overlays.attention,
        DINOV2.model,
    ),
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


def list_illustrations() -> dict[str, Illustration]:
    """Those that can be drawn on this machine now."""
    return {n: each for n, each in ILLUSTRATIONS.items() if not each.model or MODELS[each.model].is_ready()}
