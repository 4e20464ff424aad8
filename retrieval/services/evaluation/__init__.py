"""Measuring methods against a collection's labels."""

from ..jobs import Handler
from . import runs

HANDLERS: dict[str, Handler] = {runs.KIND: runs.evaluate}
