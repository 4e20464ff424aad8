"""Where the tests find the public image sets."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("CBIR_TEST_DATA", ROOT.parent / "shared" / "data"))


def dataset(name):
    """The folder of a public set; skips the test where it is absent."""
    if not (DATA / name).is_dir():
        pytest.skip(f"the image set {name!r} is absent: set CBIR_TEST_DATA")
    return DATA / name
