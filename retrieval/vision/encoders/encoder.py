"""A prepared network, loaded on first use."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from ..picture import Floats
from .model import Model
from .runtime import Feed, Session

Subject = TypeVar("Subject")


class Encoder(Generic[Subject]):
    """Turns one picture or text into a unit vector. Threads share one copy of the network."""

    def __init__(
        self,
        model: Model,
        graph: str,
        load_inputs: Callable[[Model], Callable[[Subject], Feed]],
        load_graph: Callable[[Path], bytes | Path] = Path,
    ) -> None:
        self._model, self._graph, self._load_inputs, self._load_graph = model, graph, load_inputs, load_graph
        self._lock = threading.Lock()
        self._loaded: tuple[Session, Callable[[Subject], Feed]] | None = None

    def __call__(self, subject: Subject) -> Floats:
        session, inputs = self._load()
        return session.embed(inputs(subject))

    def run(self, subject: Subject) -> list[Floats]:
        """The graph's outputs as they are."""
        session, inputs = self._load()
        return session.run(inputs(subject))

    def _load(self) -> tuple[Session, Callable[[Subject], Feed]]:
        with self._lock:
            if self._loaded is None:
                inputs = self._load_inputs(self._model)
                self._loaded = Session(self._load_graph(self._model.checked(self._graph))), inputs
            return self._loaded
