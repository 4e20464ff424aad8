"""Users at work, and a ledger of what the product promised them."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import requests

from tests.pictures import noise
from tests.processes import wait_until

SLUG = "busy"
QUERY = noise(0)


def pictures(number, *seed):
    """Small files that differ with the seed, by name."""
    return {"-".join(map(str, [*seed, each])) + ".png": noise([*seed, each]) for each in range(number)}


def assert_found_once(web, slug, names):
    """Returns the hits by name."""
    assert web.settled(slug)["failed"] == 0, web.json("GET", f"/collections/{slug}/images?status=failed")
    hits = web.search(slug, QUERY)
    found = Counter(hit["name"] for hit in hits)
    assert set(names) - found.keys() == set()
    assert [name for name in found if found[name] > 1] == []
    return {hit["name"]: hit for hit in hits}


class Traffic:
    """Uploaders, a labeller, a deleter and searchers, inside a `with` block.

    With `faults` a request may go unanswered or get a 503. Any other failure is always an error.
    """

    def __init__(self, site, seed, faults=True, uploaders=2, pause=0.8):
        self.site, self.seed, self.faults, self.pause = site, seed, faults, pause
        self.uploaded, self.labels, self.deletions, self.answers = {}, {}, {}, Counter()
        self._unlabelled, self._numbers, self._stop = [], count(1), threading.Event()
        self._users = [*[self._upload] * uploaders, self._label, self._delete, self._search, self._search]

    def __enter__(self):
        web, first = self.site.webs[0], pictures(2, self.seed, 0)
        web.create(SLUG)
        assert web.upload(SLUG, first).ok
        web.settled(SLUG)
        self.uploaded |= first
        self._pool = ThreadPoolExecutor(len(self._users))
        self._running = [self._pool.submit(self._repeat, *each) for each in enumerate(self._users)]
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._pool.shutdown()
        for user in self._running:
            user.result()

    def await_uploads(self, number=1):
        """Returns once that many more were acknowledged."""
        wanted = len(self.uploaded) + number
        self._await(lambda: len(self.uploaded) >= wanted, "uploads")

    def await_refusal(self):
        before = self.answers[503]
        self._await(lambda: self.answers[503] > before, "the outage to be felt")

    def check(self):
        """Every promise was kept, whichever process is asked."""
        first = self.site.webs[0].ready()
        for job, slug in self.deletions.items():
            wait_until(
                lambda job=job: first.json("GET", f"/jobs/{job}")["state"] == "done", f"deletion {job}"
            )
            left = first.ask("GET", f"/collections/{slug}")
            assert left.status_code == 404 or left.json()["binned"] == 0
        for web in self.site.webs:
            hits = assert_found_once(web.ready(), SLUG, self.uploaded)
            categories = {hit["id"]: hit["category"] for hit in hits.values()}
            assert {pk: categories[pk] for pk in self.labels} == self.labels
        for name, data in self.uploaded.items():
            assert first.ask("GET", f"/images/{hits[name]['id']}/original").content == data
        assert first.machine.json("verify")["findings"] == []
        assert "Traceback" not in self.site.logs(), self.site.logs()

    def __str__(self):
        answers = ", ".join(f"{number} × {status}" for status, number in self.answers.most_common())
        return (
            f"acknowledged: {len(self.uploaded)} uploads, {len(self.labels)} labels, "
            f"{len(self.deletions)} deletions\nanswers: {answers}"
        )

    def _await(self, condition, what):
        wait_until(lambda: condition() or any(user.done() and user.result() for user in self._running), what)

    def _repeat(self, number, act):
        chance = random.Random(f"{self.seed}/{number}")
        while not self._stop.wait(chance.uniform(0, 2 * self.pause)):
            act(chance)

    def _ask(self, chance, method, path, **options):
        try:
            answer = chance.choice(self.site.webs).ask(method, path, **options)
        except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            assert self.faults
            self.answers["none"] += 1
            return None
        self.answers[answer.status_code] += 1
        assert answer.ok or (self.faults and answer.status_code == 503), f"{path}: {answer.text}"
        return answer.json() if answer.ok else None

    def _send(self, chance, slug, files):
        parts = [("files", each) for each in files.items()]
        return self._ask(chance, "POST", f"/collections/{slug}/images", files=parts)

    def _upload(self, chance, files=None):
        """A client that gets no answer tries once more, though its first try may have been stored."""
        files = files or pictures(chance.randint(1, 3), self.seed, next(self._numbers))
        if report := self._send(chance, SLUG, files) or self._send(chance, SLUG, files):
            assert (report["added"] + report["skipped"], report["failed"]) == (len(files), [])
            self.uploaded |= files
            self._unlabelled += report["ids"]

    def _label(self, chance):
        if ids := [self._unlabelled.pop() for _ in self._unlabelled[:4]]:
            body = {"ids": ids, "category": chance.choice("abc")}
            if self._ask(chance, "POST", f"/collections/{SLUG}/labels", json=body):
                self.labels |= dict.fromkeys(ids, body["category"])

    def _delete(self, chance):
        """Deletes pictures for good, and at once uploads the bytes of one of them to keep."""
        number = next(self._numbers)
        slug, files = f"doomed-{number}", pictures(2, self.seed, number)
        if self._ask(chance, "POST", "/collections", json={"name": slug}) and self._send(chance, slug, files):
            path = f"/collections/{slug}"
            if chance.random() < 0.5:
                path += "/bin"
                self._ask(chance, "POST", path, json={"filter": {}})
            if job := self._ask(chance, "DELETE", path):
                self.deletions[job["id"]] = slug
            self._upload(chance, dict([files.popitem()]))

    def _search(self, chance):
        query = {"file": ("query.png", QUERY)}
        if answer := self._ask(chance, "POST", f"/collections/{SLUG}/search", files=query):
            ids = [hit["id"] for hit in answer["results"]]
            assert len(set(ids)) == len(ids) > 0
