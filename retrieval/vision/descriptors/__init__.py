"""Every descriptor, by name. To add one, write its file and list it here."""

from ..descriptor import Descriptor
from . import eoac, fcm_shape, glcm, hsv_histograms, hu, wavelets

DESCRIPTORS: dict[str, Descriptor] = {
    descriptor.name: descriptor
    for descriptor in (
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
    )
}
