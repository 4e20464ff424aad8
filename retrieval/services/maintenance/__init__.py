"""What an administrator does: recompute, back up, restore and verify."""

from ..jobs import Handler
from . import recompute, restore_upload, verify

HANDLERS: dict[str, Handler] = {module.KIND: module.run for module in (recompute, restore_upload, verify)}
