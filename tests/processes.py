"""The product as users run it: real commands and servers on a data folder of their own."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import requests

CBIR = str(Path(sys.executable).with_name("cbir"))


def wait_until(condition, what, seconds=120):
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, f"gave up waiting for {what}"
        time.sleep(min(0.1 + waited / 10, 1))  # On a busy machine, asking often only adds to the load.
    return result


class Installation:
    """`settings` are further environment variables. Call `close` to end all that it started."""

    def __init__(self, folder, command=(CBIR,), **settings):
        self.folder, self.command, self.started = Path(folder), list(command), []
        self.folder.mkdir(parents=True, exist_ok=True)
        ours = ("CBIR_DATABASE_URL", "DJANGO_SETTINGS_MODULE")
        inherited = {name: value for name, value in os.environ.items() if name not in ours}
        self.env = inherited | {"CBIR_DATA_DIR": str(self.folder / "data")} | settings

    def run(self, *arguments, check=True):
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=600
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def start(self, *arguments):
        """Starts a command in the background. Its output goes to the file `process.log`."""
        log = self.folder / f"process-{len(self.started)}.log"
        with log.open("w") as file:
            command = [*self.command, *map(str, arguments)]
            process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=file, stderr=file)
        process.log = log
        self.started.append(process)
        return process

    def serve(self, *arguments, port=0):
        return Server(self, self.start("serve", "--no-browser", "--port", port, *arguments))

    def close(self):
        for process in self.started:
            process.send_signal(signal.SIGTERM)
        for process in self.started:
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()
            process.wait()


class Server:
    def __init__(self, installation, process):
        self.installation, self.process, self._token = installation, process, None
        self.url = wait_until(lambda: self.printed(r"running at (http\S+)/ "), "the server to start")
        assert requests.get(f"{self.url}/healthz", timeout=120).ok

    def printed(self, pattern):
        output = self.process.log.read_text()
        assert self.process.poll() is None, output
        found = re.search(pattern, output)
        return found and found[1]

    def api(self, method, path, **options):
        """A call as the first administrator."""
        self._token = self._token or self.installation.run("token").stdout.strip()
        headers = {"Authorization": f"Bearer {self._token}"}
        return requests.request(method, f"{self.url}/api/v1{path}", headers=headers, timeout=120, **options)

    def wait_until_indexed(self, slug):
        wait_until(lambda: self.api("GET", f"/collections/{slug}").json()["pending"] == 0, "extraction")
        return self.api("GET", f"/collections/{slug}").json()
