"""Two web processes and two workers on PostgreSQL, Redis and a bucket, sharing no disk."""

import http.client
import re
import signal
import ssl
import time
from contextlib import closing
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
import requests

from retrieval import limits
from retrieval.outages import StorageAwayError
from retrieval.storage.bucket import BucketStorage
from tests.faults import storms
from tests.faults.sites import Cable, Site, kill_worker
from tests.faults.traffic import QUERY, assert_found_once, pictures
from tests.pictures import write_folder
from tests.processes import wait_until
from tests.servers import LOOPBACK, Nginx, Postgres, Redis, Seaweed

HOST = "pictures.example"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """All start at once on an empty database, behind an imagined HTTPS proxy."""
    with Postgres() as postgres, Redis() as redis, Seaweed() as seaweed, Cable(seaweed.port) as cable:
        settings = seaweed.settings(cable.url) | {
            "CBIR_DATABASE_URL": postgres.url,
            "CBIR_BROKER_URL": redis.url,
            "CBIR_WORKER_THREADS": "1",
            "CBIR_HTTPS": "1",
            "CBIR_ALLOWED_HOSTS": HOST,
        }
        with Site(tmp_path_factory.mktemp("cluster"), **settings) as site:
            site.postgres, site.redis, site.seaweed, site.cable = postgres, redis, seaweed, cable
            webs = [site.web(site.machine(), "--no-worker") for _ in range(2)]
            site.workers = [site.machine().start("worker") for _ in range(2)]
            for web in webs:
                web.ready()
            yield site


def page(web, method, path, client="203.0.113.1", **options):
    """A request as the proxy passes it on."""
    proxied = {
        "Host": HOST,
        "Origin": f"https://{HOST}",
        "X-Forwarded-Proto": "https",
        "X-Forwarded-For": client,
    }
    return requests.request(
        method, web.url + path, headers=proxied, allow_redirects=False, timeout=120, **options
    )


def cookie(answer, name):
    assert re.search(f"{name}=[^;]+;.*Secure", answer.headers["Set-Cookie"])
    return {name: re.search(f"{name}=([^;]+)", answer.headers["Set-Cookie"])[1]}


def test_a_change_through_one_process_shows_in_the_next_search_of_the_other(cluster):
    one, other = cluster.webs
    files = pictures(4, 100)
    one.create("shared")
    for writer, reader, names in (one, other, list(files)[:2]), (other, one, list(files)[2:]):
        first, second = writer.upload("shared", {name: files[name] for name in names}).json()["ids"]
        assert_found_once(writer, "shared", names)
        assert {first, second} <= {hit["id"] for hit in reader.search("shared", QUERY)}
        writer.json("POST", "/collections/shared/labels", json={"ids": [first], "category": "seen"})
        assert {hit["id"]: hit["category"] for hit in reader.search("shared", QUERY)}[first] == "seen"
        writer.json("POST", "/collections/shared/bin", json={"ids": [second]})
        assert second not in {hit["id"] for hit in reader.search("shared", QUERY)}
        assert reader.ask("GET", f"/images/{first}/thumbnail").content.startswith(b"\xff\xd8")
    assert not any(cluster.folder.glob("*/data/originals"))


def test_signing_in_at_one_process_holds_at_the_other(cluster):
    one, other = cluster.webs
    link = wait_until(lambda: re.findall(f"https://{HOST}(/sign-in/\\S+)", cluster.logs()), "a link")[0]
    session = cookie(page(one, "GET", link), "cbir_session")
    assert page(other, "GET", "/", cookies=session).status_code == 200
    assert page(other, "GET", "/").status_code == 302
    assert (
        requests.get(one.url, allow_redirects=False, timeout=120).headers["Location"].startswith("https://")
    )


def test_sign_in_is_throttled_by_the_clients_address_and_not_the_proxys(cluster):
    csrf = cookie(page(cluster.webs[0], "GET", "/sign-in/"), "cbir_csrf")
    form = {"username": "someone", "password": "wrong", "csrfmiddlewaretoken": csrf["cbir_csrf"]}

    def attempt(number, client):
        return page(
            cluster.webs[number % 2], "POST", "/sign-in/", client, data=form, cookies=csrf
        ).status_code

    claimed = [f"198.51.100.{number}, 203.0.113.7" for number in range(5)]
    assert [attempt(*each) for each in enumerate(claimed)] == [200, 200, 200, 200, 429]
    assert attempt(0, "203.0.113.8") == 200


@pytest.fixture(scope="module")
def nginx(cluster):
    with Nginx(*(web.port for web in cluster.webs)) as nginx:
        yield nginx


def test_the_longest_search_passes_through_the_manuals_nginx(cluster, nginx, monkeypatch):
    monkeypatch.setattr(http.client, "_MAXLINE", limits.MB)  # for the Location of a redirect
    web, wide = cluster.webs[0], "\U00020bb7"  # a CJK character of four bytes
    web.create("long")
    assert web.upload("long", pictures(1, 103)).ok
    names = [chr(ord(wide) + number) * limits.TITLE_LENGTH for number in range(limits.EXAMPLES)]
    for name in names:
        web.json("POST", "/collections/long/categories", json={"name": name})
    web.settled("long")
    filters = {"category": names, "name": wide * limits.NAME_LENGTH, "palette": ["#2050c0:100"] * 32}

    with requests.Session() as browser:
        browser.trust_env, browser.verify = False, str(nginx.certificate)
        browser.headers["Origin"] = nginx.url
        link = cluster.machines[0].run("signin").stdout.strip()
        assert link.startswith(f"https://{HOST}/sign-in/")
        assert browser.get(link.replace(f"https://{HOST}", nginx.url)).url.endswith("/password/")
        files = [("file", each) for each in pictures(limits.EXAMPLES, 104).items()]
        form = {"csrfmiddlewaretoken": browser.cookies["cbir_csrf"]}
        found = browser.post(
            f"{nginx.url}/c/long/search/picture/?{urlencode(filters, True)}", form, files=files
        )
        assert (found.status_code, found.url.count("like=")) == (200, limits.EXAMPLES)

        longest = f"{found.url}&{urlencode({'text': wide * limits.TEXT_LENGTH})}"
        assert (
            "siglip2" in browser.get(longest, headers={"Referer": longest}).text.lower()
        )  # which words need
        browser.cookies.clear()
        sign_in = browser.get(longest, headers={"Referer": longest})
        assert sign_in.status_code == 200
        assert parse_qs(urlsplit(sign_in.url).query)["next"] == [longest.removeprefix(nginx.url)]


@pytest.mark.parametrize("framing", [{"Content-Length": 10**10}, {"Transfer-Encoding": "chunked"}])
def test_the_manuals_nginx_does_not_wait_for_a_strangers_body(nginx, framing):
    context = ssl.create_default_context(cafile=nginx.certificate)
    with closing(http.client.HTTPSConnection(LOOPBACK, nginx.port, timeout=30, context=context)) as client:
        client.request("POST", "/api/v1/restore", b"1\r\n-\r\n", framing)
        with client.getresponse() as answer:
            assert answer.status == 401


def test_only_a_key_that_the_bucket_lacks_counts_as_missing(cluster):
    def storage(bucket):
        keys = {"access_key": Seaweed.KEY, "secret_key": Seaweed.SECRET, "region_name": Seaweed.REGION}
        return BucketStorage(bucket_name=bucket, endpoint_url=cluster.cable.url, **keys)

    right, wrong = storage(Seaweed.BUCKET), storage("misspelt")
    assert (right.exists("ping"), right.exists("pong")) == (True, False)
    with pytest.raises(FileNotFoundError):
        right.open("pong")
    for ask in (wrong.open, wrong.exists, wrong.listdir):
        with pytest.raises(OSError, match="NoSuchBucket") as caught:
            ask("ping")
        assert caught.type is OSError
    with cluster.cable.cut():
        for ask in (right.open, right.exists, right.delete, right.listdir):
            with pytest.raises(StorageAwayError):
                ask("ping")


def test_a_process_that_lacks_the_buckets_settings_is_refused(cluster):
    cluster.webs[0].create("kept")
    assert cluster.webs[0].upload("kept", pictures(1, 101)).ok
    forgetful = cluster.machine(**dict.fromkeys(cluster.seaweed.settings(""), ""))
    done = forgetful.run("worker", check=False)
    assert done.returncode == 1
    assert "pictures are in the bucket pictures, not in" in done.stderr


def test_ingest_waits_for_the_bucket_and_the_database_to_come_back(cluster):
    files, web = pictures(6, 102), cluster.webs[0]
    web.create("patient")
    with cluster.cable.cut():
        ingest = cluster.machine().start(
            "ingest", write_folder(cluster.folder / "patient", files), "-c", "patient"
        )
        wait_until(
            lambda: "Waiting" in ingest.log.read_text() or ingest.poll() is not None, "the outage to be met"
        )
        cluster.postgres.stop()
    time.sleep(1)
    cluster.postgres.start()
    assert ingest.wait(300) == 0, ingest.log.read_text()
    assert "6 added, 0 already there" in ingest.log.read_text()
    assert_found_once(web, "patient", files)


def kill_a_worker(storm):
    kill_worker(storm.chance.choice(storm.site.workers))
    storm.struck["worker killed"] += 1


def restart_redis_empty(storm):
    storm.site.redis.stop()
    storm.traffic.await_uploads(2)
    storm.site.redis.start()
    storm.struck["Redis restarted empty"] += 1


def crash_postgresql(storm):
    storm.site.postgres.stop()
    storm.traffic.await_refusal()
    storm.pause(2)
    storm.site.postgres.start()
    storm.struck["PostgreSQL crashed"] += 1


def cut_off_the_bucket(storm):
    with storm.site.cable.cut():
        storm.traffic.await_refusal()
        storm.pause(2)
    storm.struck["bucket cut off"] += 1


def freeze_the_bucket(storm):
    """In later rounds for longer than our timeouts, so that requests take effect after they were given up."""
    storm.site.seaweed.process.send_signal(signal.SIGSTOP)
    storm.pause(30 if storm.struck["bucket frozen"] else 1)
    storm.site.seaweed.process.send_signal(signal.SIGCONT)
    storm.struck["bucket frozen"] += 1


def test_a_storm_of_kills_and_outages_on_several_machines_loses_nothing(cluster):
    outages = restart_redis_empty, crash_postgresql, cut_off_the_bucket, freeze_the_bucket
    commands = storms.COMMAND_KILLS if storms.ROUNDS > 1 else ()
    storms.Storm(cluster).run(storms.kill_server, kill_a_worker, *outages, *commands)
    assert cluster.postgres.deadlocks() == 0
