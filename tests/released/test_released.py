"""What each release stored is whole in this one. Only commands and HTTP are used, as by its users."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing, nullcontext
from pathlib import Path

import psycopg
import pytest
import requests

from tests.databases import empty_database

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


def move_to_postgresql(site, url):
    """Puts the released rows into the released tables there."""
    site.env["CBIR_DATABASE_URL"] = url
    with closing(sqlite3.connect(site.folder / "data/cbir.sqlite3")) as source:
        for app in ("auth", "retrieval"):
            [last] = source.execute("SELECT max(name) FROM django_migrations WHERE app = ?", [app]).fetchone()
            site.run("migrate", app, last)
        with psycopg.connect(url, options="-c TimeZone=UTC") as target:
            ours = (
                "tablename LIKE 'retrieval%' OR tablename LIKE 'auth%' OR tablename = 'django_content_type'"
            )
            tables = [name for [name] in target.execute(f"SELECT tablename FROM pg_tables WHERE {ours}")]
            target.execute(f"TRUNCATE {', '.join(tables)}")
            for table in tables:
                rows = source.execute(f"SELECT * FROM {table}")
                columns = [f'"{column[0]}"' for column in rows.description]
                with target.cursor().copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
                if '"id"' in columns:
                    target.execute(
                        f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}"
                    )


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, release, install):
    site = install()
    shutil.unpack_archive(release / "data.zip", site.folder / "data")
    with empty_database() if request.param == "postgresql" else nullcontext() as url:
        if url:
            move_to_postgresql(site, url)
        yield site
        site.close()


@each_release
def test_a_released_data_folder_opens_whole(release, site, dinov2):
    facts = json.loads((release / "facts.json").read_text())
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
