"""The worker process that `cbir serve` and `cbir worker` start and watch."""

import os
import signal
import sys
import threading
import time
import warnings

from celery.exceptions import SecurityWarning

from retrieval.management.supervisor import GRACE_SECONDS

from .celery import app


def _stop_with_parent() -> None:
    """The parent holds our standard input open for as long as it lives, however it ends."""
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    from retrieval.services import startup, workers  # Importing the app has set Django up.

    startup.guard_data_folder()
    workers.give_way()
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]  # They are another program's, and Celery would put them before our settings.
    os.environ["C_FORCE_ROOT"] = "1"  # Celery's objection to root is about pickle, which we never accept.
    warnings.simplefilter("ignore", SecurityWarning)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    app.start(["--quiet", "worker", "--without-gossip", "--without-mingle", "--without-heartbeat"])
