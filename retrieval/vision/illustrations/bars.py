"""Charts: histograms whose bars have their bins' colours, and signatures."""

import numpy as np

from ..descriptors import fcm_shape, hsv_histograms
from ..descriptors.hsv_bins import PERCEPTUAL, UNIFORM, HsvBins
from ..picture import Floats, Picture, Pixels
from .canvas import PANEL, REGION_INKS, RULE, ZOOM, Canvas

GAP = 4 * ZOOM

Box = tuple[float, float, float, float]  # left, top, right, bottom


def _commonest(histograms: Floats, bins: HsvBins, count: int) -> tuple[Floats, Pixels]:
    """Heights up to 1, and colours, of the fullest bins in their own order. Most bins are empty."""
    kept = np.sort(np.argsort(-histograms.sum(axis=0), kind="stable")[:count])
    return histograms[:, kept] / histograms.max(), bins.colours()[kept]


def _panels(canvas: Canvas, rows: int, columns: int) -> list[Box]:
    """Shade a grid of panels, and give the room inside each."""
    width, height = (canvas.image.width + GAP) / columns, (canvas.image.height + GAP) / rows
    boxes = []
    for row, column in np.ndindex(rows, columns):
        left, top = column * width, row * height
        right, bottom = left + width - GAP, top + height - GAP
        canvas.pen.rounded_rectangle((left, top, right, bottom), GAP, PANEL)
        boxes.append((left + GAP, top + GAP, right - GAP, bottom - GAP))
    return boxes


def _bars(canvas: Canvas, box: Box, heights: Floats, colours: Pixels) -> None:
    """Bars that stand on the box's bottom, or hang from it if that is given above its top."""
    left, top, right, base = box
    pitch = (right - left) / len(heights)
    for place, (height, colour) in enumerate(zip(heights.tolist(), colours.tolist(), strict=True)):
        upper, lower = sorted((base, base + (top - base) * height))
        if lower - upper >= ZOOM:
            x = left + place * pitch
            canvas.pen.rectangle((x + ZOOM, upper, x + pitch - ZOOM, lower), tuple(colour), RULE, ZOOM)
    canvas.pen.line((left, base, right, base), RULE, ZOOM)


def _grid(histograms: Floats, across: int, count: int) -> Pixels:
    canvas = Canvas()
    heights, colours = _commonest(histograms.reshape(across**2, -1), PERCEPTUAL, count)
    for box, row in zip(_panels(canvas, across, across), heights, strict=True):
        _bars(canvas, box, row, colours)
    return canvas.pixels()


def global_histogram(picture: Picture) -> Pixels:
    return _grid(hsv_histograms.global_histogram(picture), 1, 24)


def block_histograms(picture: Picture) -> Pixels:
    return _grid(hsv_histograms.block_histogram(picture), hsv_histograms.BLOCKS_ACROSS, 12)


def diamond_histograms(picture: Picture) -> Pixels:
    canvas = Canvas()
    (inside, outside), colours = _commonest(hsv_histograms.diamond(picture).reshape(2, -1), UNIFORM, 32)
    [(left, top, right, bottom)] = _panels(canvas, 1, 1)
    _bars(canvas, (left, top, right, (top + bottom) / 2), inside, colours)
    _bars(canvas, (left, bottom, right, (top + bottom) / 2), outside, colours)
    return canvas.pixels()


def signatures(picture: Picture) -> Pixels:
    canvas = Canvas()
    boxes = _panels(canvas, fcm_shape.CLUSTERS, 1)
    for cluster, outline in fcm_shape.regions(fcm_shape.segment(picture)).items():
        left, top, right, bottom = boxes[cluster]
        radii = fcm_shape.signature(outline)
        heights = bottom + (top - bottom) * radii / max(radii.max(), 1)
        curve = list(zip(np.linspace(left, right, len(radii)).tolist(), heights.tolist(), strict=True))
        ink = REGION_INKS[cluster]
        canvas.pen.polygon([*curve, (right, bottom), (left, bottom)], (*ink, 70))
        canvas.pen.line(curve, ink, 2 * ZOOM, joint="curve")
    return canvas.pixels()
