"""Every descriptor, by name. To add one, write a module that registers it, and import that here."""

# ruff: noqa: F401, I001  Each import registers descriptors, and pages list them in this order.

from ..descriptor import DESCRIPTORS
from .. import encoders
from . import hsv_histograms, hu, eoac, glcm, wavelets, fcm_shape, palette, micro_patterns, covariances, form

__all__ = ["DESCRIPTORS"]
