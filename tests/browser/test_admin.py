from playwright.sync_api import expect

from tests import pictures
from tests.browser.helpers import inspect


def test_an_administrator_recomputes_checks_labels_and_backs_up(page, server):
    server.api("POST", "/collections", json={"name": "Album"})
    for category in ("cat", "coffee"):
        files = [("files", (f"{category}-{n}.jpg", pictures.photograph(category, n))) for n in (1, 2, 3)]
        server.api("POST", "/collections/album/images", files=files, data={"category": category})
    server.wait_until_indexed("album")

    page.goto("/admin/")
    expect(page.get_by_text("Alive", exact=True)).to_have_count(3)
    page.get_by_role("button", name="All hu", exact=True).click()
    expect(page.get_by_role("listitem").filter(has_text="Recompute")).to_contain_text("Done")
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.get_by_text("No damage")).to_be_visible()
    inspect(page, "admin-console")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download everything").click()
    page.get_by_label("Backup file").set_input_files(download.value.path())
    expect(page.get_by_label("With users and tokens")).not_to_be_checked()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("listitem").filter(has_text="Restore")).to_contain_text("6 already there")

    page.get_by_role("link", name="Images").click()
    page.get_by_role("combobox", name="Category").select_option(label="cat")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#result_list img")).to_have_count(3)
    page.get_by_label("Select all objects").check()
    page.get_by_label("Action:").select_option("set_label")
    page.get_by_label("Category:").fill("pet")
    page.get_by_role("button", name="Go").dblclick()
    expect(page.get_by_text("Labelled 3 pictures")).to_be_visible()
    page.get_by_role("link", name="Images").click()
    inspect(page, "admin-images")
    page.get_by_role("link", name="cat-1.jpg", exact=True).click()
    inspect(page, "admin-image")
    page.get_by_role("link", name="Users").click()
    page.get_by_role("link", name="Add user").click()
    inspect(page, "admin-user")
