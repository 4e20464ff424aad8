"""The default set-up: SQLite, local files, and the worker that `cbir serve` runs."""

from tests.faults import storms
from tests.faults.sites import kill_worker
from tests.faults.traffic import QUERY, SLUG, Traffic, assert_found_once, pictures
from tests.pictures import write_folder


def test_a_storm_of_kills_on_one_machine_loses_nothing(site):
    web = site.web(site.machine()).ready()

    def kill_its_worker(storm):
        kill_worker(web.process)
        storm.struck["worker killed"] += 1

    storms.Storm(site).run(storms.kill_server, kill_its_worker, *storms.COMMAND_KILLS)


def test_many_writers_at_once_never_find_sqlite_locked_and_lost_indexes_come_back(site):
    machine = site.machine()
    web, files = site.web(machine).ready(), pictures(70, 2)
    with Traffic(site, seed=1, faults=False, uploaders=4, pause=0.5) as traffic:
        report = machine.run("ingest", write_folder(site.folder / "folder", files), "--collection", SLUG)
        traffic.await_uploads(8)
    traffic.uploaded |= files
    traffic.check()
    assert "locked" not in site.logs() + report.stderr

    before = web.search(SLUG, QUERY)
    web.kill()
    deleted, cut, altered, *_ = sorted((machine.folder / "data" / "indexes").glob("*/*.npz"))
    deleted.unlink()
    cut.write_bytes(cut.read_bytes()[:100])
    data = bytearray(altered.read_bytes())
    data[len(data) // 2] ^= 0xFF
    altered.write_bytes(data)
    web.start()
    assert_found_once(web.ready(), SLUG, traffic.uploaded)
    assert [hit["id"] for hit in web.search(SLUG, QUERY)] == [hit["id"] for hit in before]
    assert machine.json("verify")["findings"] == []
