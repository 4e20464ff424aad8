"""Downloading and preparing a model, when things go wrong too."""

import hashlib
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from huggingface_hub import close_session, constants

from retrieval.errors import ModelUnavailableError
from retrieval.vision.encoders import MODELS, graph, recipes, sources
from retrieval.vision.encoders.quantisation import to_int8
from retrieval.vision.encoders.runtime import Session
from tests.data import ROOT
from tests.vision.prepared import prepared

WEIGHTS = bytes(range(256)) * 4096
DIGEST = hashlib.sha256(WEIGHTS).hexdigest()


class Hub(BaseHTTPRequestHandler):
    """Promises WEIGHTS for every file, and sends the server's `body`."""

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("X-Repo-Commit", MODELS["dinov2"].revision)
        self.send_header("ETag", DIGEST)
        self.send_header("Content-Length", str(len(WEIGHTS)))
        self.end_headers()

    def do_GET(self):
        self.server.downloads += 1
        self.do_HEAD()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


def copy(paths, folder):
    (folder / "image.onnx").write_bytes(paths["model.safetensors"].read_bytes())


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CBIR_MODEL_CACHE", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def use_hub(tmp_path, monkeypatch):
    def use(port):
        template = f"http://127.0.0.1:{port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.delenv("CBIR_MODEL_DIR", raising=False)
    yield use
    close_session()


@pytest.fixture
def hub(use_hub):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.body, server.downloads = WEIGHTS, 0
        threading.Thread(target=partial(server.serve_forever, 0.01)).start()
        use_hub(server.server_port)
        yield server
        server.shutdown()


@pytest.fixture
def model(cache):
    """A model of one small file, whose preparation is a copy."""
    source = sources.Source("model.safetensors", len(WEIGHTS), DIGEST)
    return replace(MODELS["dinov2"], sources=(source,), build=copy, prepared=("image.onnx",))


def test_preparing_downloads_and_reports_progress(model, hub):
    reports = []
    assert not model.is_ready()
    model.prepare(lambda *report: reports.append(report))
    assert model.is_ready()
    assert model.checked("image.onnx").read_bytes() == WEIGHTS
    assert reports == sorted(reports)
    assert reports[0] == (0, len(WEIGHTS))
    assert reports[-2:] == [(len(WEIGHTS), len(WEIGHTS))] * 2  # the last chunk, then the checked file


def test_callers_at_once_download_and_build_once(model, hub):
    builds = []
    model = replace(model, build=lambda *places: builds.append(copy(*places)))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: model.prepare(), range(4)))
    assert (hub.downloads, len(builds)) == (1, 1)


@pytest.mark.parametrize("body", [WEIGHTS[:1000], WEIGHTS[::-1]], ids=["cut off", "altered"])
def test_a_bad_download_is_refused_and_the_next_try_succeeds(model, hub, body, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)  # the client's pauses between its retries
    hub.body = body
    with pytest.raises(ModelUnavailableError, match="dinov2-small"):
        model.prepare()
    assert not model.is_ready()
    hub.body = WEIGHTS
    model.prepare()
    assert model.checked("image.onnx").read_bytes() == WEIGHTS


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_with_no_network_preparing_fails_at_once(model, use_hub, listening, monkeypatch):
    monkeypatch.setattr(sources, "ANSWER_SECONDS", 0.3)
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listening:
            dead.listen()
        use_hub(dead.getsockname()[1])
        start = time.monotonic()
        with pytest.raises(ModelUnavailableError, match=r"could not be downloaded: .*(refused|timed out)"):
            model.prepare()
    assert time.monotonic() - start < 8


@pytest.mark.parametrize("inside", ["", "dinov2-small"])
def test_the_users_folder_is_used_instead_of_the_network(model, hub, tmp_path, monkeypatch, inside):
    monkeypatch.setenv("CBIR_MODEL_DIR", str(tmp_path / "mine"))
    with pytest.raises(ModelUnavailableError, match="does not exist"):
        model.prepare()
    file = tmp_path / "mine" / inside / "model.safetensors"
    file.parent.mkdir(parents=True)
    file.write_bytes(b"another model")
    with pytest.raises(ModelUnavailableError, match="is not the file of facebook/dinov2-small"):
        model.prepare()
    file.write_bytes(WEIGHTS)
    model.prepare()
    assert model.is_ready()
    assert hub.downloads == 0


def test_a_damaged_file_is_discarded_and_prepared_again(model, hub):
    model.prepare()
    (model.folder / "image.onnx").write_bytes(WEIGHTS[:-1] + b"\0")
    with pytest.raises(ModelUnavailableError, match="damaged"):
        model.checked("image.onnx")
    assert not model.is_ready()
    with pytest.raises(ModelUnavailableError, match="not been downloaded"):
        model.checked("image.onnx")
    model.prepare()
    assert model.checked("image.onnx").read_bytes() == WEIGHTS


def test_a_cache_that_cannot_be_written_is_reported(model, cache):
    cache.write_text("a file in the folder's place")
    with pytest.raises(ModelUnavailableError, match="could not be prepared"):
        model.prepare()


def test_the_real_model_is_prepared_in_int8_after_a_process_was_killed_halfway(tmp_path, monkeypatch):
    model, cache = prepared("dinov2"), tmp_path
    monkeypatch.setenv("CBIR_MODEL_CACHE", str(cache))
    code = "from retrieval.vision.encoders import MODELS; MODELS['dinov2'].prepare()"
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT) as process:
        while process.poll() is None and not any(cache.glob("*.draft/*")):
            time.sleep(0.01)
        process.kill()
    assert any(cache.glob("*.draft/*"))
    assert not model.is_ready()
    model.prepare()
    assert model.checked("image.onnx").stat().st_size < model.sources[0].size / 2
    assert not any(cache.glob("*.draft"))


def test_fp32_is_kept_where_int8_goes_wrong(monkeypatch):
    random = np.random.default_rng(0)
    layer = graph.Affine(random.standard_normal((64, 64), np.float32), np.zeros(64, np.float32))
    feeds = [{"x": random.standard_normal((1, 1, 64), np.float32)} for _ in range(12)]

    def error():
        built = recipes.quantise(lambda each: each.linear(each.input("x", [1, 1, 64]), layer)[0], feeds)
        return np.abs(Session(built).run(feeds[0])[0] - feeds[0]["x"][0] @ layer.weight).max()

    assert 1e-3 < error() < 1
    monkeypatch.setattr(graph, "to_int8", lambda matrix: to_int8(np.maximum(matrix, 0)))
    assert error() < 1e-4
