"""Settings that make no sense stop the program with one line, and all are documented."""

import re

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import RequestFactory

from cbirsite import environment
from cbirsite.proxies import client_address
from tests.data import ROOT


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CBIR_BROKER_URL", "localhost:6379"),
        ("CBIR_BROKER_URL", "redis://:hunter2@localhost:port/0"),
        ("CBIR_BROKER_URL", "redis://:hunter2@[localhost/0"),
        ("CBIR_BROKER_URL", "redis://:hunter2@localhost/cbir"),
        ("CBIR_DATABASE_URL", "mysql://cbir:hunter2@localhost/cbir"),
        ("CBIR_DATABASE_URL", "postgresql://cbir:hunter2#@localhost/cbir"),
        ("CBIR_DATABASE_URL", "postgresql://cbir:hunter2@localhost"),
        ("CBIR_S3_ENDPOINT_URL", "localhost:8333"),
        ("CBIR_S3_SECRET_KEY", "hunter2"),
        ("CBIR_TIME_ZONE", "Europe"),
        ("CBIR_TIME_ZONE", "../UTC"),
    ],
)
def test_a_bad_value_is_refused_by_name_without_showing_a_password(name, value, monkeypatch, tmp_path):
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=name.removesuffix("SECRET_KEY")) as caught:
        _ = (
            environment.broker(),
            environment.database(tmp_path),
            environment.bucket(),
            environment.time_zone(),
        )
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("name", ["CBIR_BROKER_URL", "CBIR_TIME_ZONE"])
def test_a_bad_value_ends_a_command_with_one_line(name, install):
    done = install(**{name: "nonsense"}).run("worker", check=False)
    assert done.returncode == 1
    assert re.fullmatch(f"cbir: {name} must .*\n", done.stderr)


def test_djangos_deployment_check_is_clean_behind_https(install):
    done = install(CBIR_HTTPS="1").run("check", "--deploy", "--fail-level", "WARNING")
    assert "no issues (0 silenced)" in done.stdout


@pytest.mark.parametrize(
    ("proxies", "forwarded", "client"),
    [
        (0, "203.0.113.1", "127.0.0.1"),
        (1, "198.51.100.1, 203.0.113.1", "203.0.113.1"),
        (2, "198.51.100.1, 2001:db8::1, 203.0.113.1", "2001:db8::1"),
        (2, "203.0.113.1", "127.0.0.1"),
        (1, "unknown", "127.0.0.1"),
    ],
)
def test_only_our_own_proxies_are_believed(proxies, forwarded, client, settings):
    settings.PROXIES = proxies
    assert client_address(RequestFactory().get("/", headers={"X-Forwarded-For": forwarded})) == client


def test_the_manual_lists_exactly_the_variables_that_are_read():
    code = "".join(
        path.read_text() for package in ("cbirsite", "retrieval") for path in (ROOT / package).rglob("*.py")
    )
    listed = re.findall(r"^\| `(CBIR_\w+)`", (ROOT / "docs" / "configuration.md").read_text(), re.MULTILINE)
    assert {name for name in listed if "_TEST_" not in name} == set(re.findall(r'"(CBIR_\w+)"', code))
