import signal
import sys
import time
from typing import Any

from django.conf import settings

from .. import base, supervisor


class Command(base.Command):
    help = "Runs a Celery worker for CBIR_BROKER_URL, and starts it again if it dies."
    creates_installation = True

    def handle(self, *args: Any, **options: Any) -> None:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        self.say(f"Working with {settings.WORKER_THREADS} threads. Ctrl-C stops.")
        with supervisor.worker():
            while True:
                time.sleep(3600)
