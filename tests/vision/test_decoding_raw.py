import io

import numpy as np
import pytest
import tifffile

from retrieval.errors import UnreadablePictureError
from retrieval.vision.decoding import decode, probe
from tests.data import dataset
from tests.raws import MAKE, PREVIEW, camera_raw

DNG_VERSION = (50706, "B", 4, (1, 4, 0, 0), True)
RAWS = {
    "dng": camera_raw(tags=[DNG_VERSION]),
    "big-endian nef": camera_raw(byteorder=">"),
    "bigtiff": camera_raw(bigtiff=True),
    "a preview that is not marked as one": camera_raw(subfiletype=0),
    "cut off": camera_raw()[:-2000],
    "cr2": b"II*\0\x10\0\0\0CR\x02\0",
    "cr3": b"\0\0\0\x18ftypcrx \0\0\0\x01",
    "crw": b"II\x1a\0\0\0HEAPCCDR",
    "raf": b"FUJIFILMCCD-RAW 0201",
    "orf": b"IIRO\x08\0\0\0",
    "old orf": b"MMOR\0\0\0\x08",
    "rw2": b"IIU\0\x18\0\0\0",
}


def assert_refused(data):
    for function in (probe, decode):
        with pytest.raises(UnreadablePictureError, match="Camera RAW"):
            function(data)


@pytest.mark.parametrize("kind", RAWS)
def test_camera_raw_is_refused_as_such(kind):
    assert_refused(RAWS[kind])


@pytest.mark.parametrize("name", ["canon_eos_6d.dng", "kodak_dc50.kdc"])
def test_real_raw_files_are_refused(name):
    assert_refused((dataset("metadata") / "raw" / name).read_bytes())


def test_a_tiff_that_kept_a_raw_s_tags_or_has_its_own_preview_is_read():
    file, pattern = io.BytesIO(), (33421, "H", 2, (2, 2), True)
    with tifffile.TiffWriter(file) as writer:
        writer.write(PREVIEW, subifds=1, extratags=[MAKE, DNG_VERSION, pattern])
        writer.write(PREVIEW[::2, ::2], subfiletype=1)
    np.testing.assert_array_equal(decode(file.getvalue()).rgb, PREVIEW)
