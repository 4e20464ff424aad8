"""Using search to put a collection in order. Each tool is a job that only looks."""

from . import binning, copies, mislabels, proposals  # noqa: F401  A kind of change

KINDS = (copies.KIND, mislabels.KIND, proposals.SUGGESTIONS, proposals.GROUPS)
