"""Every descriptor, by name. To add one, write its module and list it here."""

from importlib import import_module

from ..descriptor import Descriptor

MODULES = (
    "..encoders",
    ".hsv_histograms",
    ".hu",
    ".eoac",
    ".glcm",
    ".wavelets",
    ".fcm_shape",
    ".palette",
    ".micro_patterns",
    ".covariances",
    ".form",
)

DESCRIPTORS: dict[str, Descriptor] = {
    found.name: found
    for module in MODULES
    for found in vars(import_module(module, __name__)).values()
    if isinstance(found, Descriptor)
}
