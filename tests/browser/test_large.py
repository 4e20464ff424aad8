"""A collection too large for a page to index or to relabel at once."""

import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.browser.helpers import inspect, press
from tests.pictures import album, write_folder

COPY_ROWS = """
    WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 1099)
    INSERT INTO retrieval_image (name, {same}) SELECT n || '/' || name, {same} FROM retrieval_image, copies;
    INSERT INTO retrieval_feature (image_id, collection_id, descriptor, version, state, error, vector)
    SELECT copy.id, copy.collection_id, descriptor, version, 0, '', vector
    FROM retrieval_feature JOIN retrieval_image AS source ON source.id = image_id
    JOIN retrieval_image AS copy ON copy.sha256 = source.sha256 AND copy.id > 12 WHERE descriptor = 'hu';
"""
SAME = (
    "collection_id, category_id, sha256, size, width, height, format, media_type, frames, added_at, status,"
    " error, due, revision, leased_until, attempts"
)


@pytest.fixture(scope="module", autouse=True)
def large(server, tmp_path_factory):
    """13,200 pictures, nearly all with Hu's moments alone."""
    site = server.installation
    site.run("ingest", write_folder(tmp_path_factory.mktemp("large"), album()), "--collection", "large")
    with closing(sqlite3.connect(site.folder / "data" / "cbir.sqlite3", timeout=60)) as database:
        database.executescript(COPY_ROWS.format(same=SAME))


def test_results_and_explanations_appear_by_themselves_once_their_index_has_loaded(page):
    waiting = page.goto("/c/large/search/?like=1&method=hu", wait_until="commit")
    assert waiting.status == 202
    expect(page.locator(".rank")).to_have_count(40)
    page.wait_for_load_state()
    page.locator(".score").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("Part in the match")


def test_all_are_labelled_and_put_back_by_jobs_that_lead_back_to_the_gallery(page, server):
    page.goto("/c/large/?name=jpg")
    page.keyboard.press("a")
    page.keyboard.press("l")
    page.keyboard.type("everything\n")
    expect(page.get_by_text("Labelled 13,200 pictures “everything”.")).to_be_visible()
    assert page.url.endswith("/c/large/?name=jpg")
    press(page, "button", "Undo")
    expect(page.get_by_text("Undid this: Labelled 13,200 pictures")).to_be_visible()
    inspect(page, "gallery-large")
    sizes = server.api("GET", "/collections/large/categories").json()
    assert [each["images"] for each in sizes] == [4400, 4400, 4400]
