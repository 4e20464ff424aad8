import io
import re
import shutil
from urllib.parse import urlencode

from django.urls import resolve

from cbirsite.admission import UPLOAD_BYTES
from retrieval.api.routes import api
from retrieval.limits import MB


def test_every_route_that_takes_files_has_a_limit_and_every_limit_a_route():
    for route in UPLOAD_BYTES:
        assert resolve("/" + re.sub("<.*?>", "c", route)).route == route
    paths = api.get_openapi_schema(path_prefix="/api/v1/")["paths"]
    with_files = {path for path, methods in paths.items() if "multipart/form-data" in str(methods)}
    assert len(with_files) >= 4
    assert {resolve(re.sub("{.*?}", "c", path)).route for path in with_files} <= UPLOAD_BYTES.keys()


def test_an_upload_larger_than_the_free_space_is_told_that_the_disk_is_full(empty, editor, monkeypatch):
    nearly_full = shutil.disk_usage(".")._replace(free=3 * MB)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: nearly_full)
    for url in f"/c/{empty.slug}/add/", f"/api/v1/collections/{empty.slug}/images":
        answer = editor.post(url, {"files": io.BytesIO(bytes(4 * MB))})
        assert (answer.status_code, b"disk is full" in answer.content) == (503, True)


def test_signing_in_leads_back_to_a_long_search(viewer, client):
    viewer.user.set_password("a password")
    viewer.user.save()
    search = "/c/c/search/?" + urlencode({"category": ["猫" * 200] * 100}, True)
    form = {"username": viewer.user.username, "password": "a password", "next": search}
    assert client.post("/sign-in/", form)["Location"] == search
