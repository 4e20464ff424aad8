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


@pytest.fixture(scope="session")
def dinov2():
    """The real model, downloaded on first use."""
    try:
        MODELS["dinov2"].prepare()
    except ModelUnavailableError as error:
        pytest.skip(str(error))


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
