"""Lays out an example and a confirmed result side by side, with lines between their matching points."""

from typing import Any

import numpy as np

from retrieval.services.search import examples
from retrieval.services.search.examples import Example
from retrieval.vision.matching import Confirmed

HEIGHT = 300
GAP = 12
# More would hide the pictures.
MOST_LINES = 30


def lay_out(example: Example, result: Example, match: Confirmed) -> dict[str, Any]:
    """The figure's size and parts, in the units of its SVG."""
    sizes = np.array([examples.get_size(each) for each in (example, result)], float)
    sizes *= np.minimum(HEIGHT / sizes[:, 1], 1.5 * HEIGHT / sizes[:, 0])[:, None]
    height = sizes[:, 1].max()
    corners = np.c_[[0, sizes[0, 0] + GAP], (height - sizes[:, 1]) / 2]
    here, there, outline = (
        corners[side] + places * sizes[side]
        for side, places in ((0, match.example_points), (1, match.points), (1, match.outline))
    )
    lines = np.c_[here, there][np.argsort(here[:, 1])][:: len(here) // MOST_LINES + 1]
    return {
        "view_box": f"0 0 {corners[1, 0] + sizes[1, 0]:.0f} {height:.0f}",
        "pictures": zip((example, result), np.c_[corners, sizes].round().astype(int).tolist(), strict=True),
        "outline": " ".join(f"{x:.1f},{y:.1f}" for x, y in outline),
        "lines": "".join("M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*line) for line in lines),
        "dots": "".join(f"M{x:.1f} {y:.1f}h0" for x, y in np.r_[here, there]),
    }
