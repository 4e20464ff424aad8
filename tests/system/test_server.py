"""`cbir serve` under idle, slow and unwelcome clients, spoken to over bare sockets."""

import http.client
import json
import os
import resource
import socket
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
import requests

from retrieval.limits import MB
from tests.faults.sites import Site
from tests.pictures import noise
from tests.processes import wait_until

UPLOAD = "/api/v1/collections/c/images"
MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}
OPENING = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.png"\r\n\r\n'
CLOSING = b"\r\n--b--\r\n"
CSRF = "a" * 32
MAKE_USERS = """
from django.contrib.auth.models import User
from retrieval.services.access import accounts
user = User.objects.create_user("viewer")
print(accounts.create_token(user))
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("server")) as site:
        machine = site.machine()
        server = machine.serve("--no-worker")
        server.data = machine.folder / "data"
        assert server.api("POST", "/collections", json={"name": "c"}).ok
        token = machine.run("shell", "-v0", "-c", MAKE_USERS).stdout.strip()
        server.callers = {
            "stranger": {},
            "stranger with a CSRF cookie": {"Cookie": f"cbir_csrf={CSRF}"},
            "bad token": {"Authorization": "Bearer wrong"},
            "viewer's token": {"Authorization": f"Bearer {token}"},
            "token": {"Authorization": f"Bearer {server._token}"},
        }
        for user in ("viewer", "admin"):
            session = requests.get(machine.run("signin", user).stdout.strip(), allow_redirects=False).cookies
            server.callers[user] = {"Cookie": f"cbir_session={session['cbir_session']}; cbir_csrf={CSRF}"}
        yield server
        assert "Traceback" not in site.logs()


def connect(server, sent=b""):
    connection = socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=30)
    connection.sendall(sent)
    return connection


def begin(server, path, caller, headers, method="POST"):
    lines = {"Host": "localhost"} | server.callers[caller] | headers
    head = f"{method} {path} HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in lines.items())
    return connect(server, head.encode() + b"\r\n")


def answer(connection):
    with closing(http.client.HTTPResponse(connection)) as response:
        response.begin()
        return response.status, response.read().decode()


def spooled(server):
    """The server's open files that have no name."""
    folder = Path(f"/proc/{server.process.pid}/fd")
    return [path for each in folder.iterdir() if (path := os.path.realpath(each)).endswith("(deleted)")]


def assert_answers_at_once(server):
    for path in ("/healthz", "/sign-in/"):
        assert requests.get(server.url + path, timeout=10).ok


@pytest.mark.parametrize(
    "framing",
    [
        {"Content-Length": 100 * MB},
        {"Content-Length": 100 * MB, "Expect": "100-continue"},
        {"Transfer-Encoding": "chunked"},
    ],
    ids=["plain", "expecting", "chunked"],
)
@pytest.mark.parametrize(
    ("caller", "path", "statuses"),
    [
        ("stranger", UPLOAD, [401]),
        ("stranger", "/sign-in/", [403, 413]),
        ("stranger", "/nowhere", [404]),
        ("stranger with a CSRF cookie", "/c/c/add/", [302]),
        ("stranger with a CSRF cookie", "/api/v1/openapi.json", [401]),
        ("bad token", UPLOAD, [401]),
        ("viewer's token", UPLOAD, [403]),
        ("viewer", UPLOAD, [403]),
        ("viewer", "/c/c/add/", [403]),
        ("viewer", "/c/c/labels/", [403]),
        ("viewer", "/admin/restore/", [403]),
        ("viewer", "/admin/auth/user/add/", [403]),
        ("token", "/api/v1/collections/misspelt/images", [404]),
    ],
)
def test_a_request_is_refused_before_any_of_its_body_is_sent(server, caller, path, statuses, framing):
    with begin(server, path, caller, MULTIPART | framing) as connection:
        assert int(connection.recv(12)[9:]) in statuses


def test_a_request_to_an_unknown_name_is_refused_before_its_body_is_sent(server):
    headers = MULTIPART | {"Content-Length": 100 * MB, "Host": "wrong.example"}
    with begin(server, "/c/c/add/", "stranger with a CSRF cookie", headers) as connection:
        status, text = answer(connection)
    assert (status, "CBIR_ALLOWED_HOSTS" in text) == (400, True)


@pytest.mark.parametrize(
    ("caller", "path", "size", "limit"),
    [
        ("stranger with a CSRF cookie", "/sign-in/", 2 * MB, "1 MB"),
        ("token", "/api/v1/collections", 17 * MB, "16 MB"),
        ("token", "/api/v1/collections/c/labels.csv", 130 * MB, "129 MB"),
        ("viewer", "/c/c/search/picture/", 5000 * MB, "4 GB"),
        ("admin", "/c/c/add/", 70_000 * MB, "64 GB"),
    ],
)
def test_a_body_past_the_limit_of_its_route_is_refused_on_its_length(server, caller, path, size, limit):
    with begin(server, path, caller, MULTIPART | {"Content-Length": size}) as connection:
        status, text = answer(connection)
    assert (status, f"larger than {limit}" in text) == (413, True)


def test_a_chunked_body_is_taken_up_to_the_limit(server):
    def post(path, caller, chunks, headers):
        return requests.post(server.url + path, iter(chunks), headers=server.callers[caller] | headers)

    assert post(UPLOAD, "token", [OPENING, noise(1), CLOSING], MULTIPART).json()["added"] == 1
    assert post("/api/v1/collections", "token", [b'{"name"', b': "d"}'], {}).json()["name"] == "d"
    assert post("/api/v1/collections", "token", [bytes(MB)] * 17, {}).status_code == 413
    flood = [OPENING, *[bytes(MB)] * 20]
    assert post("/sign-in/", "stranger with a CSRF cookie", flood, MULTIPART).status_code == 413


@pytest.mark.parametrize("connection", ["close", "keep-alive"])
def test_a_client_that_sends_everything_before_it_reads_gets_the_refusal(server, connection):
    with begin(server, UPLOAD, "stranger", {"Content-Length": 50 * MB, "Connection": connection}) as client:
        client.sendall(bytes(50 * MB))
        assert answer(client) == (401, '{"detail": "Unauthorized"}')


def test_a_slow_upload_is_spooled_once_in_the_data_folder_out_of_housekeepings_reach(server):
    body = OPENING + noise(2) + bytes(4 * MB) + CLOSING
    headers = MULTIPART | {"Content-Length": len(body), "Expect": "100-continue"}
    with begin(server, UPLOAD, "token", headers) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 100 ")
        connection.sendall(body[: 3 * MB])
        [file] = wait_until(lambda: spooled(server), "the spool")
        assert Path(file).parent == server.data / "partial"
        assert list((server.data / "partial").iterdir()) == []
        connection.sendall(body[3 * MB :])
        assert json.loads(answer(connection)[1])["added"] == 1
    wait_until(lambda: not spooled(server), "the spool to go")


def test_an_upload_that_breaks_off_adds_nothing_and_leaves_nothing(server):
    before = server.api("GET", "/collections/c").json()["images"]
    with begin(server, UPLOAD, "token", MULTIPART | {"Content-Length": 9 * MB}) as connection:
        connection.sendall(OPENING + noise(3) + b"\r\n" + OPENING + bytes(MB))
        wait_until(lambda: len(spooled(server)) == 2, "the spool")
    wait_until(lambda: not spooled(server), "the spool to go")
    assert server.api("GET", "/collections/c").json()["images"] == before


@pytest.mark.parametrize("path", [UPLOAD, "/c/c/add/"])
def test_an_upload_that_cannot_be_spooled_gets_a_503(server, path):
    process = psutil.Process(server.process.pid)
    before = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (10 * MB, before[1]))
    try:
        files = {"files": bytes(40 * MB)}
        refusal = requests.post(server.url + path, files=files, headers=server.callers["admin"])
    finally:
        process.rlimit(resource.RLIMIT_FSIZE, before)
    assert (refusal.status_code, "Nothing that was stored is lost" in refusal.text) == (503, True)
    wait_until(lambda: not spooled(server), "the spool to go")


def test_a_thousand_idle_connections_are_held_and_delay_nobody(server):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    half, rest = b"GET /healthz HTTP/1.1\r\nHo", b"st: localhost\r\n\r\n"
    with ExitStack() as stack:
        silent, halfway, alive = (
            [stack.enter_context(connect(server, sent)) for _ in range(340)]
            for sent in (b"", half, half + rest)
        )
        assert {answer(each)[0] for each in alive} == {200}
        assert_answers_at_once(server)
        for connection, sent in (silent[0], half + rest), (halfway[0], rest), (alive[0], half + rest):
            connection.sendall(sent)
            assert answer(connection)[0] == 200


def test_slow_uploads_and_downloads_delay_nobody_and_end_with_their_clients(server):
    large = noise(4) + os.urandom(20 * MB)
    [picture] = server.api("POST", "/collections/c/images", files={"files": large}).json()["ids"]
    process = psutil.Process(server.process.pid)
    threads = process.num_threads()
    with ExitStack() as stack:
        for _ in range(10):
            for caller, path in ("token", UPLOAD), ("stranger with a CSRF cookie", "/sign-in/"):
                stack.enter_context(begin(server, path, caller, MULTIPART | {"Content-Length": MB})).send(
                    b"-"
                )
            for path in f"/images/{picture}/original", "/admin/export/":
                download = stack.enter_context(begin(server, path, "admin", {}, "GET"))
                assert download.recv(12) == b"HTTP/1.1 200"
        assert_answers_at_once(server)
    wait_until(lambda: process.num_threads() <= threads, "their threads to end")
    assert server.api("GET", f"/images/{picture}/original").content == large


def test_the_links_printed_for_every_ipv6_address_lead_to_the_server(tmp_path):
    if not Path("/proc/net/if_inet6").exists():
        pytest.skip("this machine has no IPv6")
    with Site(tmp_path) as site:
        machine = site.machine()
        server = machine.serve("--no-worker", "--host", "::")
        assert requests.get(server.printed(r"single-use link: (\S+)")).url.endswith("/password/")
        assert requests.get(machine.run("signin").stdout.strip()).url.endswith("/password/")
