"""An empty PostgreSQL database, and a pooler before it."""

import os
import shutil
import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.servers import LOOPBACK, Service, program


@contextmanager
def empty_database():
    """Yields its URL."""
    url = os.environ.get("CBIR_TEST_DATABASE_URL") or pytest.skip("CBIR_TEST_DATABASE_URL is not set")
    name = f"backup_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(url)._replace(path=f"/{name}").geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


class PgBouncer(Service):
    """Pools by transaction, and leaves nothing of one transaction's session to the next."""

    def __init__(self, database_url):
        self.database = urlsplit(database_url)

    def set_up(self):
        self.command = [program("pgbouncer", "install PgBouncer", "/usr/sbin"), "pool.ini"]
        if os.geteuid() == 0:  # which it refuses
            self.options = {"user": "nobody", "extra_groups": []}
            shutil.chown(self.folder, "nobody")
        to = self.database
        login = f"user={to.username}" + (f" password={to.password}" if to.password else "")
        lines = [
            "[databases]",
            f"cbir = host={to.hostname} port={to.port or 5432} dbname={to.path[1:]} {login}",
            "[pgbouncer]",
            f"listen_addr = {LOOPBACK}",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = any",
            "pool_mode = transaction",
            "server_reset_query_always = 1",
        ]
        (self.folder / "pool.ini").write_text("\n".join(lines))
        self.url = f"postgresql://cbir@{LOOPBACK}:{self.port}/cbir"

    def ping(self):
        psycopg.connect(self.url).close()
