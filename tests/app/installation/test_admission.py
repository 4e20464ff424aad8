"""What large requests and answers may take in memory."""

import json
import tracemalloc

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from cbirsite import admission
from retrieval import limits
from retrieval.services.catalogue import changes
from tests.app.helpers import add
from tests.pictures import noise


@pytest.mark.parametrize("kind", ["json", "sheet"])
@pytest.mark.parametrize("large", [False, True])
def test_only_a_large_body_holds_the_turn_and_only_until_it_is_answered(kind, large, api, empty, monkeypatch):
    add(empty, {"a.png": noise(1)})
    held, apply = [], changes.apply
    monkeypatch.setattr(
        changes, "apply", lambda *each: (held.append(admission._parsing.locked()), apply(*each))[1]
    )
    url, lines = f"/api/v1/collections/{empty.slug}/labels", 2_000 * large
    if kind == "json":
        body = json.dumps({"filter": {}, "category": "x"}) + " " * 1_000 * lines
        answer = api.post(url, body, content_type="application/json")
    else:
        sheet = b"name,category,note\n" + (b"a.png,x," + b"n" * 1_000 + b"\n") * (lines + 1)
        answer = api.post(f"{url}.csv", {"file": SimpleUploadedFile("labels.csv", sheet)})
    assert (answer.status_code, held, admission._parsing.locked()) == (200, [large], False)


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("bin", {"ids": [0] * 100_000}),
        ("bin/restore", {"ids": [0] * 100_000}),
        ("recompute", {"image_ids": [0] * 100_000}),
        ("bin", {"filter": dict.fromkeys(range(50_000))}),
        ("evaluations", {"methods": [0] * 100_000}),
        ("evaluations", {"k": [0] * 100_000}),
    ],
)
def test_a_body_full_of_mistakes_is_refused_in_little_memory(route, body, api, empty):
    url = f"/api/v1/collections/{empty.slug}/{route}"
    api.post(url, "[]", content_type="application/json")  # imports what it needs
    tracemalloc.start()
    answer = api.post(url, body, content_type="application/json")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (answer.status_code, peak < 20 * limits.MB) == (422, True)


def test_an_original_is_sent_and_stored_again_without_being_held(api, empty):
    data = noise(1) + bytes(20 * limits.MB)
    [pk] = add(empty, {"a.png": data}).added
    api.get("/api/v1/collections")
    tracemalloc.start()
    size = sum(map(len, api.get(f"/api/v1/images/{pk}/original")))
    add(empty, {"b.png": data})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (size, peak < 10 * limits.MB) == (len(data), True)
