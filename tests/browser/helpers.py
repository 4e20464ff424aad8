import os
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

# The three real jobs are done on parts of the public sets, or with this on the whole of them.
WHOLE = bool(os.environ.get("CBIR_TEST_WHOLE_SETS"))
PASSWORD = "plum orchard lantern"
LOOKS = {"wide-light": (1360, 900, "light"), "phone-dark": (390, 844, "dark")}
OTHER_LOOKS = {"wide-dark": (1360, 900, "dark"), "phone-light": (390, 844, "light")}


def sign_in(page, server):
    """As on a first start: by the printed link, and then choosing a password."""
    page.goto(server.printed(r"single-use link: (\S+)"))
    page.get_by_label("New password:").fill(PASSWORD)
    page.get_by_label("New password confirmation").fill(PASSWORD)
    page.get_by_role("button", name="Set password").click()
    expect(page.get_by_role("heading", name="Collections", exact=True)).to_be_visible()


def inspect(page, name):
    """On a phone in the dark and wide in the light, the page fits and axe-core finds nothing serious.

    With CBIR_TEST_SCREENSHOTS naming a folder, it is also tried the other way round, and saved there.
    """
    folder = os.environ.get("CBIR_TEST_SCREENSHOTS")
    for look, (width, height, scheme) in reversed((LOOKS | (OTHER_LOOKS if folder else {})).items()):
        page.set_viewport_size({"width": width, "height": height})
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        if folder:
            page.wait_for_timeout(500)
            page.screenshot(path=Path(folder) / f"{name}-{look}.png")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, f"{name} overflows ({look})"
        found = Axe().run(page).response["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], f"{name} ({look})"


def press(page, role, name, key="Enter"):
    """Reaches a control as a keyboard does, so one that cannot take the focus fails."""
    control = page.get_by_role(role, name=name, exact=True).first
    control.focus()
    expect(control).to_be_focused()
    assert control.evaluate("control => control.tabIndex") >= 0
    page.keyboard.press(key)


def create_collection(page, name):
    page.goto("/")
    page.get_by_label("Name of a new collection").fill(name)
    page.keyboard.press("Enter")
    page.wait_for_url("**/add/")


def drop(page, *paths):
    """Drags files or folders from the desktop onto the page."""
    page.wait_for_load_state()
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 200, "data": data})


def result_categories(page):
    page.wait_for_selector(".results")
    page.wait_for_load_state()
    return page.locator(".results .category").all_inner_texts()


def wait_for_job(page):
    page.wait_for_selector("[hx-get^='/jobs/']", state="detached", timeout=300_000)
    page.wait_for_load_state()
