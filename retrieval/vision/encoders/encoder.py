"""A prepared network, loaded on first use."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from ..picture import Floats
from .model import Model
from .runtime import Feed, Session

Subject = TypeVar("Subject")


class Encoder(Generic[Subject]):
    """Turns one picture or text into a unit vector. Threads share one copy of the network."""

    def __init__(
        self, model: Model, graph: str, load_inputs: Callable[[Model], Callable[[Subject], Feed]]
    ) -> None:
        self._model, self._graph, self._load_inputs = model, graph, load_inputs
        self._lock = threading.Lock()
        self._loaded: tuple[Session, Callable[[Subject], Feed]] | None = None

    def __call__(self, subject: Subject) -> Floats:
        with self._lock:
            if self._loaded is None:
                inputs = self._load_inputs(self._model)
                self._loaded = Session(self._model.checked(self._graph)), inputs
            session, inputs = self._loaded
        return session.embed(inputs(subject))
