"""Real Chromium against a real `cbir serve`."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.helpers import sign_in
from tests.processes import Installation

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright's event loop runs, Django refuses to query in this thread."""
    names = (os.environ.get("CBIR_TEST_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        pytest.skip("Chromium is absent: install it, or set CBIR_TEST_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def server(dinov2, tmp_path_factory):
    """One for all tests of a module, with no collection in it."""
    installation = Installation(tmp_path_factory.mktemp("site"))
    try:
        yield installation.serve()
    finally:
        installation.close()


@pytest.fixture(scope="module")
def cookies(browser, server):
    with browser.new_context() as context:
        sign_in(context.new_page(), server)
        return context.storage_state()


@pytest.fixture
def page(browser, server, cookies):
    """Signed in as the administrator. Any error in the console fails the test."""
    options = {"base_url": server.url, "storage_state": cookies, "viewport": {"width": 1360, "height": 900}}
    with browser.new_context(**options) as context:
        page = context.new_page()
        page.errors = []
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        yield page
        assert page.errors == []
