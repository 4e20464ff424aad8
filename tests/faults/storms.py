"""Faults at seeded moments, while users work. `benchmarks/faults.py` sets the seed and the rounds."""

import csv
import os
import random
import time
import zipfile
from collections import Counter
from itertools import count

from tests.faults.traffic import SLUG, Traffic, assert_found_once, pictures
from tests.pictures import write_folder

SEED = int(os.environ.get("CBIR_TEST_FAULT_SEED", 1))
ROUNDS = int(os.environ.get("CBIR_TEST_FAULT_ROUNDS", 1))


class Storm:
    def __init__(self, site):
        self.site, self.web, self.machine = site, site.webs[0], site.machines[0]
        self.chance, self.traffic, self.struck = random.Random(SEED), Traffic(site, SEED), Counter()
        self._numbers = count()

    def run(self, *faults):
        """Each round brings each fault once, in a random order. Then every promise is checked."""
        began = time.monotonic()
        with self.traffic:
            for _ in range(ROUNDS):
                for fault in self.chance.sample(faults, len(faults)):
                    self.traffic.await_uploads()
                    self.pause(0.3)
                    fault(self)
            self.traffic.await_uploads()
        calm = time.monotonic()
        self.traffic.check()
        print(f"\nseed {SEED}, {ROUNDS} rounds: {calm - began:.0f} s of faults")
        print("faults:", ", ".join(f"{number} × {name}" for name, number in sorted(self.struck.items())))
        print(self.traffic)

    def pause(self, longest):
        time.sleep(self.chance.uniform(0, longest))

    def interrupt(self, machine, *command, begun, within):
        """Kills a command with -9 up to `within` seconds after its real work has `begun`."""
        process = machine.start(*command)
        while process.poll() is None and not begun():
            time.sleep(within / 5)
        self.pause(within)
        process.kill()
        assert process.wait() in (0, -9), process.log.read_text()
        self.struck[
            f"{command[0]} killed" if process.returncode else f"{command[0]} done before its kill"
        ] += 1

    def number(self):
        return next(self._numbers)


def kill_server(storm):
    web = storm.chance.choice(storm.site.webs)
    web.kill()
    web.start()
    web.ready()
    storm.struck["server killed"] += 1


def kill_ingest(storm):
    """It promised nothing, so it is run again. That must add what is missing, and nothing twice."""
    number = storm.number()
    slug, files = f"folder-{number}", pictures(12, SEED, 0, number)
    command = "ingest", write_folder(storm.site.folder / slug, files), "--collection", slug
    storm.interrupt(
        storm.machine, *command, begun=lambda: storm.web.ask("GET", f"/collections/{slug}").ok, within=1.5
    )
    report = storm.machine.json(*command)
    assert (report["added"] + report["skipped"], report["failed"]) == (len(files), [])
    assert len(assert_found_once(storm.web, slug, files)) == len(files)


def kill_recompute(storm):
    """Its job is left to the workers."""

    def begun():
        return storm.web.json("GET", f"/collections/{SLUG}")["pending"] >= many

    many = min(len(storm.traffic.uploaded) // 2, 100)
    command = "recompute", "--all", "--descriptor", "hu", "--collection", SLUG
    storm.interrupt(storm.machine, *command, begun=begun, within=0.5)


def kill_export_and_restore(storm):
    """A backup is whole or absent, and a restore that is run again brings every picture back."""
    backup, promised = storm.site.folder / f"backup-{storm.number()}.zip", set(storm.traffic.uploaded)
    command = "export", backup, "--collection", SLUG
    storm.interrupt(
        storm.machine, *command, begun=lambda: any(backup.parent.glob(f"*{backup.name}*")), within=0.05
    )
    if not backup.exists():
        storm.machine.run(*command)
    with zipfile.ZipFile(backup) as archive:
        assert archive.testzip() is None

    spare = storm.site.machine(
        **{name: "" for name in storm.site.settings if name.endswith("_URL") or "_S3_" in name}
    )
    storm.interrupt(spare, "restore", backup, begun=(spare.folder / "data" / "originals").exists, within=0.05)
    spare.run("restore", backup)
    lines = spare.run("labels", "--collection", SLUG).stdout.splitlines()[1:]
    names = [row[0] for row in csv.reader(lines)]
    assert promised <= set(names)
    assert len(names) == len(set(names))
    assert spare.json("verify")["findings"] == []


COMMAND_KILLS = kill_ingest, kill_recompute, kill_export_and_restore
