import signal
import sys
import time
from argparse import ArgumentParser
from typing import Any

from retrieval.errors import UserError
from retrieval.work import supervisor
from retrieval.work.queues import Queue

from .. import base


class Command(base.Command):
    help = "Runs Celery workers for CBIR_BROKER_URL, one for each queue, and starts again any that dies."
    creates_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queues", "-Q", default=",".join(Queue), help="those to serve (%(default)s)")

    def handle(self, *args: Any, **options: Any) -> None:
        names = options["queues"].replace(",", " ").split()
        if not names or not set(names) <= set(Queue):
            raise UserError(f"--queues takes any of {', '.join(Queue)}, not {options['queues']!r}.")
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        self.say(f"Working on {', '.join(names)}. Ctrl-C stops.")
        with supervisor.run_workers(map(Queue, names)):
            while True:
                time.sleep(3600)
