"""Large bodies that are parsed in memory take turns."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from cbirsite import admission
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
