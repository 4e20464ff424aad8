"""The outline of a region, and its distance from the region's centre."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ..picture import Floats, Pixels


def largest_outline(mask: Pixels) -> Floats:
    """The (x, y) corners of the outer boundary that encloses most. The mask must not be empty."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray(max(outlines, key=cv2.contourArea), np.float32).reshape(-1, 2)


def centroid(outline: Floats) -> Floats:
    """The centre of the enclosed area, or of the corners where they enclose none."""
    moments = cv2.moments(outline)
    if not moments["m00"]:
        return np.asarray(outline.mean(axis=0))
    return np.array([moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]], np.float32)


def walk(outline: Floats, steps: int) -> NDArray[np.complex128]:
    """Evenly spaced points round the outline, as x + iy from its centroid."""
    x, y = (outline - centroid(outline)).T
    corners = np.append(x + 1j * y, x[0] + 1j * y[0])
    travelled = np.concatenate(([0], np.abs(np.diff(corners)).cumsum()), dtype=np.float64)
    return np.asarray(
        np.interp(np.arange(steps) * (travelled[-1] / steps), travelled, corners), np.complex128
    )


def harmonics(signature: NDArray[np.float64], size: int) -> Floats:
    """Fourier magnitudes over the mean's, which depend on neither scale nor starting point."""
    magnitudes = np.abs(np.fft.rfft(signature))
    return np.asarray(magnitudes[1 : size + 1] / max(magnitudes[0], 1e-9), np.float32)
