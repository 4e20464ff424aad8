"""A file laid out as cameras lay out RAW: a thumbnail first, the sensor's data in a directory below it."""

import io

import numpy as np
import tifffile

MAKE = (271, "s", 0, "NIKON CORPORATION", True)
PREVIEW = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)


def camera_raw(tags=(MAKE,), subfiletype=1, **options):
    file = io.BytesIO()
    with tifffile.TiffWriter(file, **options) as writer:
        writer.write(PREVIEW, subfiletype=subfiletype, subifds=1, extratags=tags)
        writer.write(np.zeros((48, 64), np.uint16), photometric="cfa")
    return file.getvalue()
