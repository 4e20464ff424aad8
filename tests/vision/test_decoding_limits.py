"""No picture takes more than its share of memory and time, and no helper outlives its use."""

import io
import struct
import subprocess
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
import tifffile
from PIL import Image

from retrieval import limits
from retrieval.errors import UnreadablePictureError, UserError
from retrieval.services.features import crash_check
from retrieval.vision.decoding import budget, decode, helpers, probe
from tests.data import ROOT
from tests.pictures import noise, photograph
from tests.processes import wait_until
from tests.vision import codecs
from tests.vision.encoded import save

BMP = save(Image.new("L", (8, 8), 90), "BMP")


def test_ordinary_jpegs_and_small_pngs_need_no_helper(monkeypatch):
    monkeypatch.setattr(helpers, "run", lambda *_: pytest.fail("a helper was asked"))
    progressive = save(Image.new("RGB", (4000, 3000)), "JPEG", progressive=True)
    for data in (photograph("cat", 1), progressive, noise(1)):
        assert decode(data).rgb.shape[1] == min(probe(data).width, 384)


@pytest.mark.parametrize(
    "segments",
    [
        b"\xff\xc0\0\x0b\x08\0\x01\0\x01\x01\x01\x11\0",
        b"\xff\xdb\xff\xff" + bytes(0xFFFD),
        b"\xff\xe1\0\x12Exif\0\0II*\0\x08\0\0\0\xff\xff",
    ],
    ids=["a second frame", "a thousand tables", "endless tags"],
)
def test_a_jpeg_whose_header_may_be_costly_goes_to_a_helper(monkeypatch, segments):
    monkeypatch.setattr(helpers, "run", lambda *_: "from a helper")
    data = photograph("cat", 1)
    assert probe(data[:2] + segments + data[2:]) == "from a helper"


def test_a_decode_that_takes_too_long_is_stopped_while_others_go_on(monkeypatch):
    monkeypatch.setattr(limits, "DECODING_SECONDS", 2)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(helpers.run, codecs.take_time, b"")
        assert decode(noise(1)).rgb.any()
        assert not slow.done()
        with pytest.raises(UnreadablePictureError, match="more than 2 seconds"):
            slow.result()
    assert decode(BMP).grey[0, 0] == 90


def test_waiting_for_a_processor_counts_less_but_has_an_end_too(monkeypatch):
    monkeypatch.setattr(limits, "DECODING_SECONDS", 0.5)
    assert helpers.run(codecs.wait, b"", 0.7) == 0.7
    with pytest.raises(UnreadablePictureError, match="seconds"):
        helpers.run(codecs.wait, b"", 600)


def test_helpers_share_one_budget_and_what_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr(budget, "HELPERS", budget.Budget(480 * limits.MB))
    helpers._stop_idle_helpers()
    with ThreadPoolExecutor() as pool:
        fitting = [pool.submit(helpers.run, codecs.take_memory, b"", 300) for _ in range(3)]
        peak = 0
        while not all(each.done() for each in fitting):
            peak = max(peak, memory_of_helpers())
            time.sleep(0.01)
    assert [each.result() for each in fitting] == [300] * 3
    assert 300 < peak / limits.MB < 800
    with pytest.raises(UnreadablePictureError, match="more than 480 MB of memory"):
        helpers.run(codecs.take_memory, b"", 900)


def memory_of_helpers():
    total = 0
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            total += child.memory_info().rss if helpers.__package__ in " ".join(child.cmdline()) else 0
    return total


def test_a_crash_is_the_picture_s_only_if_it_happens_again():
    decode(BMP)
    helpers._idle[-1].child.kill()
    assert decode(BMP).grey[0, 0] == 90
    with pytest.raises(UnreadablePictureError, match="crashes its decoder"):
        helpers.run(codecs.crash, b"")


def test_a_large_request_is_not_overtaken_by_small_ones():
    shared, served = budget.Budget(10), []

    def borrow(amount):
        with shared.reserve(amount):
            served.append(amount)

    with ThreadPoolExecutor() as pool, shared.reserve(5) as grow:
        pool.submit(borrow, 99)
        wait_until(shared._first_in_line.locked, "the large request to wait")
        pool.submit(borrow, 1)
        assert (grow(10), grow(11), served) == (True, False, [])
    assert served == [99, 1]


@pytest.mark.parametrize(
    "start",
    [
        "from retrieval.vision.decoding import helpers; from tests.vision import codecs;"
        "helpers.run(codecs.wait, b'', 600)",
        "import os, subprocess, sys; from retrieval.services.features import crash_check;"
        "subprocess.run([sys.executable, '-m', crash_check.__name__, str(os.getpid())])",
    ],
    ids=["helper", "trial"],
)
def test_a_child_ends_when_its_parent_is_killed(start):
    with subprocess.Popen([sys.executable, "-c", start], cwd=ROOT, stdin=subprocess.PIPE) as parent:
        try:
            [child] = wait_until(psutil.Process(parent.pid).children, "the child")
            wait_until(lambda: child.num_threads() > 2, "the child to be at work")
        finally:
            parent.kill()
        wait_until(
            lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, "the child to end"
        )


def test_a_trial_has_a_time_limit(monkeypatch):
    monkeypatch.setattr(crash_check, "SECONDS", 0.01)
    with pytest.raises(UserError, match="takes more than"):
        crash_check.crashes_a_process(noise(1), [])


def test_a_jpeg_of_endless_scans_is_refused_by_its_structure():
    data = save(Image.new("L", (64, 64)), "JPEG", progressive=True)[:-2]
    hidden_end = b"\xff\xfe\0\x04\xff\xd9"
    with pytest.raises(UnreadablePictureError, match="more than 100 scans"):
        probe(data + hidden_end + data[data.rindex(b"\xff\xda") :] * 200 + b"\xff\xd9")


def test_samples_that_cannot_fit_are_refused_by_the_header():
    file, tiles = io.BytesIO(), iter([zlib.compress(bytes(8 * 3 * 256**2))] * 32**2)
    layout = {"tile": (256, 256), "compression": "zlib", "photometric": "rgb"}
    tifffile.imwrite(file, tiles, shape=(8192, 8192, 3), dtype="f8", **layout)
    with pytest.raises(UnreadablePictureError, match="more than 1,300 MB of memory"):
        probe(file.getvalue())


def test_frames_are_counted_quickly_and_up_to_a_limit():
    page = bytearray(save(Image.new("L", (2, 2)), "TIFF"))
    link = 10 + 12 * page[8]
    struct.pack_into("<I", page, link, 8)
    assert probe(bytes(page)).frames == 1  # The chain loops.
    struct.pack_into("<I", page, link, len(page))
    chain = b"".join(struct.pack("<HI", 0, len(page) + 6 * n) for n in range(1, 2 * limits.FRAMES))
    gif = save(Image.new("L", (1, 1)), "GIF")[:-1]
    for data in (bytes(page) + chain, gif + gif[gif.rindex(b",") :] * 2 * limits.FRAMES):
        assert probe(data).frames == limits.FRAMES
