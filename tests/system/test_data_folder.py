"""Who makes the data folder, and who can read it."""

import os
import sqlite3
import stat
from contextlib import closing

import pytest

from retrieval.storage import data_folder
from tests.pictures import noise, write_folder


def open_to_others(folder):
    """The files that any user can reach and read."""
    if not folder.stat().st_mode & stat.S_IXOTH:
        return []
    files = [each.name for each in folder.iterdir() if each.is_file() and each.stat().st_mode & stat.S_IROTH]
    return files + [name for each in folder.iterdir() if each.is_dir() for name in open_to_others(each)]


@pytest.mark.parametrize(
    ("command", "left"),
    [
        ("export backup.zip", None),
        ("export backup.zip", {}),
        ("verify", {"cbir.sqlite3": b""}),
        ("search backup.zip -c album", None),
        ("models list", {}),
        ("dumpdata", None),
    ],
)
def test_a_command_that_only_reads_refuses_a_missing_installation(command, left, install):
    site = install()
    write_folder(site.folder, {"backup.zip": b"yesterday"})
    if left is not None:
        write_folder(site.folder / "data", left).mkdir(exist_ok=True)
    before = {path: path.is_file() and path.read_bytes() for path in site.folder.rglob("*")}
    done = site.run(*command.split(), check=False)
    [line] = done.stderr.splitlines()
    assert (done.returncode, "no installation" in line) == (1, True)
    assert {path: path.is_file() and path.read_bytes() for path in site.folder.rglob("*")} == before


def test_a_database_whose_data_folder_has_gone_is_refused(install, tmp_path):
    site = install(
        CBIR_DATABASE_URL=f"sqlite:///{tmp_path}/own.db", CBIR_MODEL_DIR="none", CBIR_MODEL_CACHE="none"
    )
    site.run("ingest", write_folder(tmp_path / "in", {"1.png": noise(1)}), "-c", "album")
    (site.folder / "data").rename(tmp_path / "moved")
    for command in (["export", "backup.zip"], ["ingest", tmp_path / "in", "-c", "album"]):
        assert "pictures are not in" in site.run(*command, check=False).stderr
    assert not (site.folder / "data").exists()


def test_a_folder_that_was_there_before_is_closed(install):
    site = install()
    (site.folder / "data").mkdir(mode=0o755)
    site.run("token")
    assert stat.S_IMODE((site.folder / "data").stat().st_mode) == 0o700


@pytest.mark.parametrize("case", ["shared with other files", "another user's", "database elsewhere"])
def test_our_files_are_closed_in_a_folder_that_is_not_ours_alone(case, settings, monkeypatch, tmp_path):
    folder = settings.DATA_DIR = write_folder(tmp_path / "top/data", {"originals/ab/cd": b"picture"})
    database = (folder.parent if case == "database elsewhere" else folder) / "cbir.sqlite3"
    monkeypatch.setattr(data_folder, "database_file", lambda: database)
    if case == "another user's":
        if os.geteuid():
            pytest.skip("only root can give a folder away")
        os.chown(folder, 65534, 65534)
    else:
        write_folder(database.parent, {"notes.txt": b"theirs"})
    with closing(sqlite3.connect(database)) as running:
        running.executescript("PRAGMA journal_mode=WAL; CREATE TABLE sessions (key);")
        assert "cbir.sqlite3-wal" in open_to_others(folder.parent)
        data_folder.create()
        write_folder(folder, {"indexes/ab/cd": b"vectors", "thumbnails/ab/cd": b"picture"})
        assert open_to_others(folder.parent) == ([] if case == "another user's" else ["notes.txt"])
    assert database.parent.stat().st_mode & stat.S_IXOTH
