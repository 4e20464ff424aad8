"""Every kind of background job, and the function that does it."""

from . import changes, deletion, evaluation, maintenance, tidy
from .jobs import Handler

HANDLERS: dict[str, Handler] = {
    changes.KIND: changes.run,
    deletion.EMPTY_BIN: deletion.empty_bin,
    deletion.DELETE_COLLECTION: deletion.delete_collection,
    **evaluation.HANDLERS,
    **maintenance.HANDLERS,
    **tidy.HANDLERS,
}
