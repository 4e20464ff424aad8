"""The part of a Celery worker that turns work pending in the database into tasks."""

from contextlib import ExitStack
from typing import Any

from celery import bootsteps, signals


class Dispatcher(bootsteps.StartStopStep):
    requires = ("celery.worker.components:Pool",)

    def __init__(self, parent: Any, **options: Any) -> None:
        # Django is set up by now, which it is not when this module loads.
        from retrieval import tasks

        self.tasks, self.running = tasks, ExitStack()
        signals.worker_shutting_down.connect(lambda **_: tasks.stopping.set(), weak=False)

    def start(self, parent: Any) -> None:
        self.running.enter_context(self.tasks.dispatching())

    def stop(self, parent: Any) -> None:
        """The pool stops next, and waits for its tasks. Each now ends with the batch in hand."""
        self.tasks.stopping.set()
        self.running.close()
