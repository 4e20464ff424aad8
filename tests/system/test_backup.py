"""Backups through the real commands, and between the two databases."""

import json
import os
import uuid
from urllib.parse import urlsplit
from zipfile import ZipFile

import psycopg
import pytest

from tests import pictures


@pytest.fixture
def postgresql():
    """The URL of an empty database."""
    url = os.environ.get("CBIR_TEST_DATABASE_URL") or pytest.skip("CBIR_TEST_DATABASE_URL is not set")
    name = f"backup_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield urlsplit(url)._replace(path=f"/{name}").geturl()
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def described(file):
    with ZipFile(file) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        [collection] = manifest["collections"]
        part = json.loads(archive.read(f"parts/{collection.pop('parts')[0]}.json"))
    blocks = sorted((block["descriptor"], sorted(block["rows"])) for block in part["blocks"])
    return collection, manifest["users"], part["pictures"], blocks


def test_a_backup_moves_from_sqlite_to_postgresql_and_back(dinov2, install, postgresql, tmp_path):
    first, second, third = install(), install(CBIR_DATABASE_URL=postgresql), install()
    folder = pictures.write_folder(tmp_path / "album", pictures.album(each=2))
    there, back = tmp_path / "there.zip", tmp_path / "back.zip"
    first.run("ingest", folder, "--collection", "album")
    first.run("token")
    first.run("export", there)
    assert second.json("restore", there)["added"] == 6
    assert second.json("recompute", "--descriptor", "hu", "--all") == {"pictures": 6}
    second.run("export", back)
    assert described(back) == described(there)
    third.run("restore", back)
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
