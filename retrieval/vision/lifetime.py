"""Lets a child process end itself when nobody is left to stop it."""

import faulthandler
import os
import threading
import time
from contextlib import suppress

import psutil


def exit_with_parent(parent_id: int) -> None:
    """Polls, because on Windows a thread that waits on standard input hangs the loading of OpenBLAS."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def exit_after(seconds: float) -> None:
    """Replaces any earlier time. It works even while a codec holds the interpreter's lock."""
    faulthandler.dump_traceback_later(seconds, exit=True)
