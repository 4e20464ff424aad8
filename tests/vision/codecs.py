"""Stand-ins for codecs that misbehave, to be run in a helper process."""

import os
import time

from retrieval import limits


def take_memory(data, megabytes):
    held = []
    for _ in range(megabytes // 10):
        held.append(b"x" * 10 * limits.MB)
        time.sleep(0.002)
    time.sleep(0.05)
    return megabytes


def take_time(data):
    while True:
        pass


def wait(data, seconds):
    time.sleep(seconds)
    return seconds


def crash(data):
    os._exit(9)
