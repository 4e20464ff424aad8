"""Using search to put a collection in order. Each tool is a job that only looks."""

from ..jobs import Handler
from . import binning, copies, mislabels, proposals  # noqa: F401  A kind of change

HANDLERS: dict[str, Handler] = {
    copies.KIND: copies.scan,
    mislabels.KIND: mislabels.scan,
    proposals.SUGGESTIONS: proposals.scan_suggestions,
    proposals.GROUPS: proposals.scan_groups,
}
