"""What each release stored is whole in this one. Only commands and HTTP are used, as by its users."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
import requests

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/facts.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def assert_holds(now, then, ignored=()):
    """Later releases may add fields to an answer."""
    if isinstance(then, dict):
        for key in then.keys() - set(ignored):
            assert_holds(now[key], then[key], ignored)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair, ignored)
    else:
        assert now == then


def read(server, path):
    return server.api("GET", f"/collections/noise/{path}").json()


def assert_originals_are_served_and_found(server):
    for image in read(server, "images")["images"] + read(server, "images?status=binned")["images"]:
        original = server.api("GET", f"/images/{image['id']}/original").content
        assert hashlib.sha256(original).hexdigest() == image["sha256"]
    found = server.api("POST", "/collections/noise/search", files={"file": original}).json()["results"]
    assert len(found) == 6


def assert_users_keep_their_access(server, facts):
    for name, rights in {"admin": (201, 200), "editor": (201, 403), "viewer": (403, 403)}.items():
        with requests.Session() as script:
            script.headers["Authorization"] = f"Bearer {facts['tokens'][name]}"
            edit = script.post(f"{server.url}/api/v1/collections", json={"name": f"By {name}"})
            assert (edit.status_code, script.get(f"{server.url}/api/v1/workers").status_code) == rights
        with requests.Session() as browser:
            form_url = browser.get(server.url).url
            form = {"username": name, "password": facts["password"]}
            page = browser.post(form_url, form | {"csrfmiddlewaretoken": browser.cookies["cbir_csrf"]})
            assert "Noise" in page.text


@each_release
def test_a_released_data_folder_opens_whole(release, install, dinov2):
    site, facts = install(), json.loads((release / "facts.json").read_text())
    shutil.unpack_archive(release / "data.zip", site.folder / "data")
    server = site.serve("--no-worker")  # A worker would clear away a labelling as old as this one.
    for path, answer in facts["answers"].items():
        assert_holds(read(server, path), answer)
    assert_users_keep_their_access(server, facts)

    assert server.api("POST", f"/collections/noise/labels/{facts['labelling']}/undo").json()["count"] == 2
    labels = {image["name"]: image["category"] for image in read(server, "images")["images"]}
    assert (labels["loose.png"], labels["grün/3.png"]) == (None, "grün")
    assert site.json("verify")["findings"] == []
    site.run("recompute")
    assert_originals_are_served_and_found(server)


@each_release
def test_a_released_backup_restores_whole(release, install, dinov2):
    site, facts = install(), json.loads((release / "facts.json").read_text())
    assert site.json("restore", release / "backup.zip")["added"] == 7
    server = site.serve("--no-worker")
    for path in ("images", "images?status=binned", "categories"):
        assert_holds(read(server, path), facts["answers"][path], ignored=["id"])
    assert_users_keep_their_access(server, facts)
    assert_originals_are_served_and_found(server)
    assert site.json("verify")["findings"] == []
