"""Backups through the real commands, and between the two databases."""

import json
from zipfile import ZipFile

import psycopg
import pytest

from tests import pictures
from tests.databases import PgBouncer, empty_database


@pytest.fixture
def postgresql():
    with empty_database() as url:
        yield url


@pytest.fixture
def pooled(postgresql):
    with PgBouncer(postgresql) as pooler:
        yield pooler.url


def described(file):
    with ZipFile(file) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        [collection] = manifest["collections"]
        part = json.loads(archive.read(f"parts/{collection.pop('parts')[0]}.json"))
    blocks = sorted((block["descriptor"], sorted(block["rows"])) for block in part["blocks"])
    return collection, manifest["users"], part["pictures"], blocks


def test_a_backup_moves_from_sqlite_to_postgresql_behind_a_pooler_and_back(dinov2, install, pooled, tmp_path):
    first, second, third = install(), install(CBIR_DATABASE_URL=pooled), install()
    folder = pictures.write_folder(tmp_path / "album", pictures.album(each=2))
    there, back = tmp_path / "there.zip", tmp_path / "back.zip"
    first.run("ingest", folder, "--collection", "album")
    first.run("token")
    first.run("export", there)
    assert second.json("restore", there)["added"] == 6
    assert second.json("recompute", "--descriptor", "hu", "--all") == {"pictures": 6}
    second.run("export", back)
    assert described(back) == described(there)
    assert second.run("labels", "-c", "album").stdout.count('"cat"') == 2
    figures = second.json("evaluate", "-c", "album", "--method", "auto")["methods"]["auto"]
    second.run("export", back)
    assert (third.json("restore", back)["evaluations"], figures["map"]) == (1, 1)
    search = ("search", folder / "cat/1.jpg", "--collection", "album")
    assert third.json(*search) == first.json(*search)

    next((second.folder / "data/originals").glob("*/*")).unlink()
    checked = second.run("verify", "--json", check=False)
    assert checked.returncode == 1
    assert [finding["kind"] for finding in json.loads(checked.stdout)["findings"]] == ["missing-original"]


def test_an_empty_postgresql_database_is_no_installation(install, postgresql):
    site = install(CBIR_DATABASE_URL=postgresql)
    assert "holds no installation" in site.run("export", "backup.zip", check=False).stderr
    assert list(site.folder.iterdir()) == []
    with psycopg.connect(postgresql) as connection:
        assert connection.execute("SELECT * FROM pg_tables WHERE schemaname = 'public'").fetchall() == []
