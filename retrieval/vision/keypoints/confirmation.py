"""Decides by geometry whether two pictures show the very same thing."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import faiss
import numpy as np

from ..picture import Floats
from .points import Keypoints

FEWEST_POINTS = 8


@dataclass(frozen=True, eq=False)
class Match:
    """What a query and a stored picture share. Places are x and y in fractions of a picture.

    `transform` is a 3 by 3 matrix that takes (x, y, 1) from the query to the stored picture.
    """

    query_points: Floats
    stored_points: Floats
    outline: Floats
    query_outline: Floats
    transform: np.ndarray
    mirrored: bool

    @property
    def points(self) -> int:
        return len(self.stored_points)


def confirm(query: Keypoints, stored: Keypoints) -> Match | None:
    if min(len(query), len(stored)) < FEWEST_POINTS:
        return None
    matches = [match for mirrored in (False, True) if (match := _fit(query, stored, mirrored))]
    return max(matches, key=lambda match: match.points, default=None)


def confirm_all(query: Keypoints, candidates: Mapping[int, Keypoints]) -> dict[int, Match]:
    """The matches of those candidates that are confirmed, in the candidates' order."""
    return {id: match for id, stored in candidates.items() if (match := confirm(query, stored))}


def _fit(query: Keypoints, stored: Keypoints, mirrored: bool) -> Match | None:
    side = query.mirrored if mirrored else query
    distances, nearest = faiss.knn_hamming(side.codes.view(np.uint8), stored.codes.view(np.uint8), 2)
    ours = np.flatnonzero(distances[:, 0] < 0.8 * distances[:, 1])
    ours = ours[np.argsort(distances[ours, 0], kind="stable")]
    ours = ours[np.unique(stored.points["place"][nearest[ours, 0]], axis=0, return_index=True)[1]]
    theirs = nearest[ours, 0]
    if len(ours) < FEWEST_POINTS:
        return None
    affine, inliers = cv2.estimateAffine2D(query.pixels[ours], stored.pixels[theirs], maxIters=300)
    if affine is None or inliers.sum() < FEWEST_POINTS:
        return None
    long, short = np.linalg.svd(affine[:, :2], compute_uv=False)
    if long >= 2 * short:
        return None
    transform = np.diag([1 / stored.width, 1 / stored.height, 1]) @ np.vstack([affine, [0, 0, 1]])
    transform = transform @ np.diag([query.width, query.height, 1])
    here, there = query.places[ours[inliers.ravel() > 0]], stored.places[theirs[inliers.ravel() > 0]]
    outline, query_outline = (np.asarray(cv2.convexHull(p)[:, 0], np.float32) for p in (there, here))
    return Match(here, there, outline, query_outline, transform, mirrored)
