import os

import pytest
from hypothesis import settings

from retrieval.errors import ModelUnavailableError
from retrieval.vision.encoders import MODELS
from tests.processes import Installation

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI everything a test needs is installed, so a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report


def _prepared(name):
    """The real model, downloaded on first use."""
    try:
        MODELS[name].prepare()
    except ModelUnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def dinov2():
    _prepared("dinov2")


@pytest.fixture(scope="session")
def siglip2(dinov2):
    if not (os.environ.get("CI") or MODELS["siglip2"].is_ready()):
        pytest.skip("SigLIP 2 is a 1.5 GB download: `cbir models enable siglip2` fetches it")
    _prepared("siglip2")


@pytest.fixture
def install(tmp_path):
    """Makes installations, each on its own data folder, and ends their processes afterwards."""
    made = []

    def make(**options):
        made.append(Installation(tmp_path / f"installation-{len(made)}", **options))
        return made[-1]

    yield make
    for installation in made:
        installation.close()
