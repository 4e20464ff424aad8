"""Every descriptor, by name. To add one, write its file and list it here."""

from ..descriptor import Descriptor
from ..encoders import DINOV2, SIGLIP2
from . import covariances, eoac, fcm_shape, form, glcm, hsv_histograms, hu, micro_patterns, palette, wavelets

DESCRIPTORS: dict[str, Descriptor] = {
    descriptor.name: descriptor
    for descriptor in (
        DINOV2,
        SIGLIP2,
        hsv_histograms.HSV_HISTOGRAM,
        hsv_histograms.DIAMOND,
        hsv_histograms.CUMULATIVE_HISTOGRAM,
        hsv_histograms.GLOBAL_HISTOGRAM,
        hsv_histograms.BLOCK_HISTOGRAM,
        hu.HU,
        eoac.EOAC,
        glcm.GLCM,
        wavelets.HAAR,
        wavelets.WAVELET_COLOUR,
        wavelets.WAVELET_SHAPE,
        fcm_shape.FCM_SHAPE,
        palette.PALETTE,
        palette.SUBJECT_COLOUR,
        micro_patterns.MICRO_PATTERNS,
        covariances.SURFACE,
        covariances.EDGE_LAYOUT,
        form.FORM,
    )
}
