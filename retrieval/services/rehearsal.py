"""Tries a picture in a process of its own, to learn whether it is what kills workers."""

import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress

from retrieval.vision import decoding
from retrieval.vision.descriptor import Descriptor
from retrieval.vision.descriptors import DESCRIPTORS

# It finished, Python could not start it, or somebody asked it to stop.
_BLAMELESS = (0, 1, -signal.SIGINT, -signal.SIGTERM)


def crashes(data: bytes, descriptors: Iterable[Descriptor]) -> bool:
    command = [sys.executable, "-P", "-m", __name__, *(descriptor.name for descriptor in descriptors)]
    return subprocess.run(command, input=data, capture_output=True).returncode not in _BLAMELESS


if __name__ == "__main__":
    picture = decoding.decode(sys.stdin.buffer.read())
    decoding.encode_jpeg(picture)
    for name in sys.argv[1:]:
        with suppress(Exception):  # Extraction reports these itself.
            DESCRIPTORS[name].extract(picture)
