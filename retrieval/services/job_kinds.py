"""Every kind of background job, and the function that does it."""

from . import changes, deletion, evaluation, label_sheets, maintenance, tidy  # noqa: F401  Kinds of change
from .jobs import Handler

HANDLERS: dict[str, Handler] = {
    changes.KIND: changes.run,
    deletion.EMPTY_BIN: deletion.empty_bin,
    deletion.DELETE_COLLECTION: deletion.delete_collection,
    **evaluation.HANDLERS,
    **maintenance.HANDLERS,
    **tidy.HANDLERS,
}
