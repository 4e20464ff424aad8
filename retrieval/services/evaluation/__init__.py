from ..jobs import Handler

HANDLERS: dict[str, Handler] = {}
