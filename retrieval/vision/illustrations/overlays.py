"""Illustrations in the picture's own proportions."""

import cv2
import numpy as np

from ..descriptors import fcm_shape, wavelets
from ..descriptors.hsv_histograms import diamond_mask
from ..descriptors.outlines import centroid
from ..encoders import map_attention
from ..encoders.inputs import CROP
from ..picture import Picture, Pixels, resize
from .canvas import REGION_INKS, ZOOM, Canvas, fitted

SHADOW = (0, 0, 0, 150)


def attention(picture: Picture) -> Pixels:
    width, height = fitted(picture)
    shares = map_attention(picture.rgb)
    left, top = (round(side * (1 - CROP) / 2) for side in (width, height))
    # A stray patch can draw many times the attention of any other, so the strongest few are clipped.
    strengths = cv2.convertScaleAbs(shares, alpha=float(255 / np.percentile(shares, 95))).astype(np.uint8)
    strengths = resize(strengths, width - 2 * left, height - 2 * top, cv2.INTER_CUBIC)
    heat = cv2.applyColorMap(np.pad(strengths, ((top, top), (left, left))), cv2.COLORMAP_INFERNO)[..., ::-1]
    grey = resize(picture.rgb, width, height, cv2.INTER_CUBIC).mean(axis=2, keepdims=True)
    return (0.55 * heat + 0.45 * grey).astype(np.uint8)


def diamond(picture: Picture) -> Pixels:
    width, height = fitted(picture)
    rgb = resize(picture.rgb, width, height, cv2.INTER_CUBIC)
    canvas = Canvas(width, height)
    right, bottom = canvas.image.size
    corners = [(right / 2, 0), (right, bottom / 2), (right / 2, bottom), (0, bottom / 2), (right / 2, 0)]
    canvas.pen.line(corners, SHADOW, 4 * ZOOM)
    canvas.pen.line(corners, "white", 2 * ZOOM)
    return canvas.over(np.where(diamond_mask(height, width)[..., None], rgb, rgb // 3 + 28))


def haar(picture: Picture) -> Pixels:
    """The detail bands share one scale, so that their brightness can be compared."""
    approximation, *details = wavelets.haar_bands(picture)
    strengths = np.abs(details)
    strengths = np.minimum(strengths / max(np.percentile(strengths, 99), 0.05), 1) ** 0.7
    width, height = (side // 2 for side in fitted(picture))
    tiles = [
        resize(cv2.convertScaleAbs(band, alpha=255).astype(np.uint8), width, height, cv2.INTER_LINEAR)
        for band in (approximation / 2, *strengths)
    ]
    mosaic = np.block([tiles[:2], tiles[2:]])
    mosaic[height], mosaic[:, width] = 128, 128
    return np.dstack([mosaic] * 3)


def regions(picture: Picture) -> Pixels:
    clusters = fcm_shape.segment(picture)
    painted = np.empty_like(picture.quarter.rgb)
    for cluster in np.unique(clusters):
        painted[clusters == cluster] = picture.quarter.rgb[clusters == cluster].mean(axis=0)
    width, height = fitted(picture)
    canvas = Canvas(width, height)
    scale = np.divide(canvas.image.size, clusters.shape[::-1])
    outlines = fcm_shape.regions(clusters)
    for cluster, outline in outlines.items():
        loop = ((np.vstack([outline, outline[:1]]) + 0.5) * scale).ravel().tolist()
        canvas.pen.line(loop, SHADOW, 4 * ZOOM, joint="curve")
        canvas.pen.line(loop, REGION_INKS[cluster], 2 * ZOOM + 1, joint="curve")
    for cluster, outline in outlines.items():
        centre = ((centroid(outline) + 0.5) * scale).tolist()
        canvas.pen.circle(centre, 7 * ZOOM, REGION_INKS[cluster], "white", 2 * ZOOM)
    return canvas.over(resize(painted, width, height, cv2.INTER_LINEAR))
