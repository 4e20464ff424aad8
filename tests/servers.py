"""Real PostgreSQL, Redis, nginx and SeaweedFS on loopback, each on a throwaway folder.

`python -m tests.servers` runs a PostgreSQL server until it is stopped, and prints its URL.
"""

import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import closing, suppress
from pathlib import Path

import boto3
import psycopg
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.data import ROOT
from tests.processes import wait_until

LOOPBACK = "127.0.0.1"


def free_port():
    """Below the ports that the system hands out itself, so that it stays free while its server restarts."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        with socket.socket() as probe, suppress(OSError):
            probe.bind((LOOPBACK, port))
            return port


def program(name, hint, *folders):
    path = os.pathsep.join([os.environ["PATH"], *map(str, folders)])
    return shutil.which(name, path=path) or pytest.skip(f"{name} is absent: {hint}")


class Service:
    """Runs inside a `with` block, where it can be stopped and started again on the same port and files."""

    stop_signal = signal.SIGKILL
    options = {}

    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="cbir-server-")), free_port()
        self.process = None
        try:
            self.set_up()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        log = self.folder / "log"
        with log.open("a") as file:
            self.process = subprocess.Popen(
                list(map(str, self.command)), cwd=self.folder, stdout=file, stderr=file, **self.options
            )

        def answers():
            assert self.process.poll() is None, log.read_text()[-3000:]
            with suppress(OSError, psycopg.OperationalError, BotoCoreError, ClientError):
                self.ping()
                return True

        wait_until(answers, f"{type(self).__name__} to start")

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()


class Postgres(Service):
    stop_signal = signal.SIGQUIT  # As in a crash: the next start recovers from the log.

    def set_up(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        initdb = Path(program("initdb", "install PostgreSQL", *debian))
        if os.geteuid() == 0:  # which PostgreSQL refuses
            self.options = {"user": "nobody", "extra_groups": []}
            shutil.chown(self.folder, "nobody")
        flags = ["--no-sync", "--auth=trust", "--username=cbir", "--encoding=UTF8", "--locale=C.UTF-8"]
        subprocess.run(
            [initdb, *flags, "data"], cwd=self.folder, check=True, capture_output=True, **self.options
        )
        self.command = [
            initdb.with_name("postgres"),
            "-D",
            "data",
            "-F",
            "-h",
            LOOPBACK,
            "-p",
            self.port,
            "-k",
            "",
        ]
        self.url = f"postgresql://cbir@{LOOPBACK}:{self.port}/postgres"

    def ping(self):
        psycopg.connect(self.url).close()

    def new_database(self):
        """The URL of an empty one."""
        name = f"cbir_{uuid.uuid4().hex}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url.removesuffix("postgres") + name

    def deadlocks(self):
        return (self.folder / "log").read_text().count("deadlock detected")


class Redis(Service):
    """It saves nothing, so it always starts empty."""

    def set_up(self):
        server = program("redis-server", "install Redis")
        self.command = [server, "--bind", LOOPBACK, "--port", self.port, "--save", ""]
        self.url = f"redis://{LOOPBACK}:{self.port}/0"

    def ping(self):
        socket.create_connection((LOOPBACK, self.port)).close()


class Nginx(Service):
    """The manual's example. Only its addresses and the paths of its certificate are changed."""

    stop_signal = signal.SIGTERM

    def __init__(self, *upstream_ports):
        self.upstream_ports = upstream_ports

    def set_up(self):
        nginx = program("nginx", "install nginx", "/usr/sbin")
        self.certificate = self.folder / "cbir.pem"
        request = "req -x509 -newkey rsa:2048 -nodes -keyout cbir.key -out cbir.pem -subj /CN=cbir -addext"
        openssl = [program("openssl", "install OpenSSL"), *request.split(), f"subjectAltName=IP:{LOOPBACK}"]
        subprocess.run(openssl, cwd=self.folder, check=True, capture_output=True)
        [example] = re.findall("```nginx\n(.*?)```", (ROOT / "docs/operating.md").read_text(), re.DOTALL)
        ports = iter(self.upstream_ports)
        example = re.sub(r"10\.0\.0\.\d+:8000", lambda _: f"{LOOPBACK}:{next(ports)}", example)
        example = example.replace("listen 443", f"listen {LOOPBACK}:{self.port}")
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (self.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid pid; events {}"
            f"http {{ access_log off; {folders} {example.replace('/etc/ssl/', '')} }}"
        )
        self.command = [nginx, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]
        self.url = f"https://{LOOPBACK}:{self.port}"

    def ping(self):
        socket.create_connection((LOOPBACK, self.port)).close()


class Seaweed(Service):
    BUCKET, REGION, KEY, SECRET = "pictures", "us-east-1", "tester", "not-a-secret"

    def set_up(self):
        weed = program(os.environ.get("CBIR_TEST_WEED", "weed"), "install SeaweedFS, or set CBIR_TEST_WEED")
        credentials = [{"accessKey": self.KEY, "secretKey": self.SECRET}]
        identity = {
            "name": self.KEY,
            "credentials": credentials,
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        ports = {
            f"{part}.port{kind}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
        flags = ports | {
            "dir": ".",
            "ip": LOOPBACK,
            "ip.bind": LOOPBACK,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 200,
            "volume.minFreeSpace": "10MiB",
            "filer.localSocket": self.folder / "filer.sock",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.localSocket": self.folder / "s3.sock",
            "s3.port": self.port,
            "s3.port.iceberg": 0,
        }
        self.options = {"env": os.environ | {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}}
        self.command = [weed, "server", *(f"-{name}={value}" for name, value in flags.items())]
        self.url = f"http://{LOOPBACK}:{self.port}"

    def ping(self):
        keys = {"aws_access_key_id": self.KEY, "aws_secret_access_key": self.SECRET}
        config = Config(retries={"total_max_attempts": 1})
        with closing(boto3.client("s3", self.REGION, endpoint_url=self.url, config=config, **keys)) as client:
            with suppress(client.exceptions.BucketAlreadyOwnedByYou, client.exceptions.BucketAlreadyExists):
                client.create_bucket(Bucket=self.BUCKET)
            client.put_object(Bucket=self.BUCKET, Key="ping", Body=b"The first write is the slow one.")

    def settings(self, url):
        """The CBIR_ variables for its one bucket, reached at `url`."""
        return {
            "CBIR_S3_BUCKET": self.BUCKET,
            "CBIR_S3_ENDPOINT_URL": url,
            "CBIR_S3_REGION": self.REGION,
            "CBIR_S3_ACCESS_KEY": self.KEY,
            "CBIR_S3_SECRET_KEY": self.SECRET,
        }


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Postgres() as postgres:
        print(postgres.url, flush=True)
        postgres.process.wait()
