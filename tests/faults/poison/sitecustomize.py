"""With this folder on PYTHONPATH, decoding a picture of 13 × 13 pixels kills the process."""

import os
import signal

from PIL.ImageFile import ImageFile

load = ImageFile.load


def load_or_die(image):
    if image.size == (13, 13):
        os.kill(os.getpid(), signal.SIGKILL)
    return load(image)


ImageFile.load = load_or_die
