"""The part of a Celery worker that turns work pending in the database into tasks."""

from contextlib import ExitStack
from typing import Any

from celery import bootsteps, signals


class Dispatcher(bootsteps.StartStopStep):
    requires = ("celery.worker.components:Pool",)

    def start(self, parent: Any) -> None:
        # Django is set up by now, which it is not when Celery loads this module.
        from retrieval import tasks

        self.running = ExitStack()
        self.running.enter_context(tasks.dispatching())
        signals.worker_shutting_down.connect(lambda **_: tasks.stopping.set(), weak=False)

    def stop(self, parent: Any) -> None:
        self.running.close()
