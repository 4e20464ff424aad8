"""Using search to put a collection in order. Each tool is a job that only looks."""

from ..jobs import Handler
from . import copies, mislabels, proposals

HANDLERS: dict[str, Handler] = {
    copies.KIND: copies.scan,
    mislabels.KIND: mislabels.scan,
    proposals.SUGGESTIONS: proposals.scan_suggestions,
    proposals.GROUPS: proposals.scan_groups,
}
