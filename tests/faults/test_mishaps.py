"""A deadly picture, a disk that is full, moved or read-only, a download that breaks off, and a stop."""

import os
import re
import shutil
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from zipfile import ZipFile

import pytest
import requests

from retrieval.vision.encoders import MODELS
from tests.data import ROOT
from tests.faults.sites import worker_of
from tests.faults.traffic import QUERY, assert_found_once, pictures
from tests.pictures import noise, write_folder
from tests.processes import wait_until
from tests.servers import LOOPBACK


def sql(machine, statement):
    with (
        closing(sqlite3.connect(machine.folder / "data" / "cbir.sqlite3", timeout=120)) as database,
        database,
    ):
        return database.execute(statement).fetchall()


def test_a_picture_that_kills_its_worker_is_set_aside_and_the_others_finish(site):
    machine = site.machine(PYTHONPATH=str(Path(__file__).with_name("poison")))
    web, innocent = site.web(machine).ready(), pictures(12, 1)
    web.create("mixed")
    assert web.upload("mixed", innocent | {"deadly.png": noise(1, (13, 13))}).json()["added"] == 13
    for death in (1, 2):
        wait_until(lambda death=death: site.logs().count("Starting another") == death, "the worker to die")
        sql(machine, "UPDATE retrieval_image SET leased_until = '2001-01-01'")  # spares us the wait
    assert web.settled("mixed")["images"] == 12
    [deadly] = web.json("GET", "/collections/mixed/images?status=failed")["images"]
    assert (deadly["name"], deadly["error"]) == (
        "deadly.png",
        "a worker stopped on this picture 3 times in a row",
    )
    assert sorted(hit["name"] for hit in web.search("mixed", QUERY)) == sorted(innocent)
    assert site.logs().count("Starting another") == 2
    assert machine.json("verify")["findings"] == []


def test_stopping_does_not_wait_for_the_queue_and_gives_its_pictures_back(site):
    machine = site.machine(CBIR_WORKER_THREADS="1")
    web = site.web(machine).ready()
    web.create("long")
    assert web.upload("long", {f"{number}.png": QUERY for number in range(900)}).ok
    wait_until(lambda: sql(machine, "SELECT 1 FROM retrieval_feature LIMIT 1"), "the work to begin")
    worker = worker_of(web.process)
    web.process.terminate()
    assert web.process.wait(60) == 0
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)
    assert sql(machine, "SELECT count(*) > 0, max(attempts) FROM retrieval_image WHERE due = 'now'") == [
        (1, 0)
    ]


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mounting = subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder], capture_output=True
    )
    if mounting.returncode:
        pytest.skip(f"a small disk cannot be mounted: {mounting.stderr.decode().strip()}")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_refuses_uploads_and_loses_nothing(small_disk, site):
    machine = site.machine(CBIR_DATA_DIR=str(small_disk))
    web, early, late, refused = site.web(machine).ready(), pictures(2, 1), pictures(12, 2), pictures(2, 3)
    web.create("tight")
    assert web.upload("tight", early).ok
    assert_found_once(web, "tight", early)
    assert web.upload("tight", late).ok
    fill(small_disk)

    large = {"large.png": noise(1, (1000, 1000))}  # more than a temporary file that goes meanwhile can free
    answer = web.upload("tight", large | refused)
    assert (answer.status_code, answer.json()["detail"]) == (
        503,
        "The server's disk is full. Nothing that was stored is lost.",
    )
    done = machine.run("ingest", write_folder(site.folder / "folder", large), "-c", "tight", check=False)
    assert done.returncode == 1
    assert any(cause in done.stderr.splitlines()[-1] for cause in ("No space left", "disk is full"))
    assert early.keys() <= {hit["name"] for hit in web.search("tight", QUERY)}

    (small_disk / "ballast").unlink()
    assert web.upload("tight", refused).json()["added"] == 2
    assert len(assert_found_once(web, "tight", early | late | refused)) == 16
    assert machine.json("verify")["findings"] == []


# As many as the workers send in ten minutes.
HEARTBEATS = """
from django.utils.timezone import now
for _ in range(900):
    Worker.objects.update_or_create(name="other", defaults={"seen_at": now(), "threads": 1})
"""


def fill(disk):
    with suppress(OSError), (disk / "ballast").open("ab", buffering=0) as ballast:
        while True:
            ballast.write(bytes(4096))


@pytest.mark.parametrize("restart", [False, True])
def test_on_a_full_disk_one_can_sign_in_and_delete_to_make_room(restart, small_disk, site):
    """With `restart`, the server starts on the full disk, with more features due than the reserve holds."""
    machine = site.machine(CBIR_DATA_DIR=str(small_disk / "data"))
    web = site.web(machine, *["--no-worker"] * restart).ready()
    for seed, name in enumerate(("binned", "deleted")):
        web.create(name)
        assert web.upload(name, {"large.png": noise(seed, (1000, 1000))} | pictures(8, seed)).ok
    if restart:  # Into the one that goes first, or their features might take the room that it frees.
        assert web.upload("binned", {f"{number}.png": QUERY for number in range(300)}).ok
        machine.close()  # which takes SQLite's log away, and the room that it held
    fill(small_disk)
    if restart:
        web = site.web(machine)
        wait_until(
            lambda: re.search("interrupted.*(No space|disk is full)", site.logs()), "extraction to stop"
        )
    assert web.ready().upload("binned", {"more.png": noise(3, (500, 500))}).status_code == 503

    machine.run("shell", "-c", HEARTBEATS)

    with requests.Session() as browser:
        assert browser.get(machine.run("signin", "--url", web.url).stdout.strip()).url.endswith("/password/")
        assert web.json("POST", "/collections/binned/bin", json={"filter": {}})["moved"] == 9 + 300 * restart
        web.json("DELETE", "/collections/binned/bin")
        form = {"confirm": "deleted", "csrfmiddlewaretoken": browser.cookies["cbir_csrf"]}
        assert browser.post(f"{web.url}/c/deleted/delete/", form).ok
    wait_until(lambda: not any(small_disk.glob("data/originals/*/*")), "the files to go")
    assert web.upload("binned", {"more.png": noise(3, (500, 500))}).json()["added"] == 1
    assert (small_disk / "data/cbir.sqlite3-reserve").exists()


def test_a_data_folder_that_is_moved_while_serving_holds_all_that_was_acknowledged(site):
    machine = site.machine()
    web, data, moved = site.web(machine).ready(), machine.folder / "data", site.folder / "moved"
    web.create("kept")
    early, late = pictures(20, 1), pictures(2, 2)
    wait_until(lambda: len(web.json("GET", "/workers")) == 3, "the workers to open the folder")
    assert web.upload("kept", early).ok
    data.rename(moved)
    assert web.upload("kept", late).status_code == 503
    assert requests.get(f"{web.url}/healthz", timeout=120).status_code == 503
    assert not data.exists()

    shutil.copytree(moved, data)
    with ThreadPoolExecutor(8) as clients:  # so that threads with no connection yet meet the copy
        assert set(clients.map(lambda _: web.upload("kept", late).status_code, range(16))) == {503}
    shutil.rmtree(data)
    moved.rename(data)
    assert web.upload("kept", late).json()["added"] == 2
    assert_found_once(web, "kept", early | late)
    assert machine.json("verify")["findings"] == []


@pytest.mark.parametrize("left", [(), ("-wal",), ("-wal", "-shm")])
def test_a_read_only_data_folder_of_an_older_release_is_exported(left, small_disk, site):
    """`left` is what a crash left beside the database."""
    shutil.unpack_archive(ROOT / "tests/released/36b9bd6/data.zip", live := site.folder / "live")
    with closing(sqlite3.connect(live / "cbir.sqlite3", isolation_level=None)) as database:
        database.execute("UPDATE retrieval_collection SET description = 'only in the log'")
        lost = [f"*{ending}" for ending in ("-wal", "-shm") if ending not in left]
        shutil.copytree(live, small_disk / "data", ignore=shutil.ignore_patterns(*lost))
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)

    machine = site.machine(CBIR_DATA_DIR=str(small_disk / "data"))
    report = machine.json("export", "backup.zip")
    assert (report["pictures"], report["without_original"]) == (7, [])
    with ZipFile(machine.folder / "backup.zip") as backup:
        assert (b"only in the log" in backup.read("manifest.json")) == bool(left)
    assert [path.name for path in machine.folder.iterdir()] == ["backup.zip"]


class Hub(BaseHTTPRequestHandler):
    """Serves the real weights or, while the server is `broken`, hangs up after their first bytes."""

    def do_HEAD(self):
        model = MODELS["dinov2"]
        self.send_response(200)
        self.send_header("X-Repo-Commit", model.revision)
        self.send_header("ETag", model.sources[0].sha256)
        self.send_header("Content-Length", str(model.sources[0].size))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        with self.server.weights.open("rb") as file, suppress(OSError):
            self.wfile.write(file.read(1000 if self.server.broken else -1))

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(dinov2):
    with ThreadingHTTPServer((LOOPBACK, 0), Hub) as server:
        server.weights, server.broken = MODELS["dinov2"].fetch()["model.safetensors"], True
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()


def test_pictures_are_searchable_while_a_download_breaks_off_and_catch_up_after_it(hub, site):
    fetching = {
        "HF_ENDPOINT": f"http://{LOOPBACK}:{hub.server_port}",
        "HF_HUB_CACHE": str(site.folder / "hub"),
    }
    machine = site.machine(CBIR_MODEL_DIR="", HF_HUB_OFFLINE="0", **fetching)
    web, files = site.web(machine).ready(), pictures(3, 1)
    web.create("waiting")
    assert web.upload("waiting", files).ok
    assert_found_once(web, "waiting", files)
    assert "could not be downloaded" in wait_until(
        lambda: "Going on" in site.logs() and site.logs(), "a warning"
    )
    hub.broken = False
    wait_until(lambda: not sql(machine, "SELECT 1 FROM retrieval_image WHERE due != ''"), "the model", 400)
    assert sorted(hit["name"] for hit in web.search("waiting", QUERY, method="dinov2")) == sorted(files)
    assert machine.json("verify")["findings"] == []
