"""The whole of ingest, against embedding alone in fp32."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from cbirsite.environment import cores
from retrieval.batches import batched
from retrieval.vision.encoders import MODELS, dinov2_pixels, plain_dinov2
from tests.processes import Server

from .bench import Bench, row, run_watched, seconds

PHOTO_COPIES = 100


def measure(bench: Bench) -> None:
    MODELS["dinov2"].prepare()
    model = plain_dinov2()
    row("Pictures a second", "baseline", "cbir ingest", "ratio", "API", "ratio to the command", "peak MB")
    for folder in (bench.data / "wang", bench.data / "caltech101", _photos(bench)):
        files = sorted(folder.glob("*/*"))
        # A part before and a part after, so that a drift in the machine's speed falls on both sides.
        part = files[:: len(files) // 100]
        before = _baseline(model, part)
        elapsed, megabytes = run_watched(bench.fresh(), "ingest", folder, "--collection", "c")
        baseline = (before + _baseline(model, part)) / 2
        command, api = len(files) / elapsed, len(files) / _through_api(bench, files)
        row(
            f"{folder.name} ({len(files)})",
            baseline,
            command,
            command / baseline,
            api,
            api / command,
            megabytes,
        )


def _photos(bench: Bench) -> Path:
    """The camera's 12 MP files many times over. Bytes after a JPEG's end make each a file of its own."""
    folder = bench.scratch / "photos" / "all"
    folder.mkdir(parents=True)
    for path in (bench.data / "camera").iterdir():
        for copy in range(PHOTO_COPIES):
            (folder / f"{copy}-{path.name}").write_bytes(path.read_bytes() + str(copy).encode())
    os.sync()  # or writing them out would compete with the ingest for the disk
    return folder.parent


def _baseline(model: bytes, files: list[Path]) -> float:
    """Pictures a second, with one single-threaded call on each core. Start-up is not counted."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)

    def embed(path: Path) -> object:
        with Image.open(path) as file:
            picture = file.convert("RGB")
        width, height = (round(side * 256 / min(picture.size)) for side in picture.size)
        left, top = (width - 224) // 2, (height - 224) // 2
        picture = picture.resize((width, height), Image.Resampling.BICUBIC).crop(
            (left, top, left + 224, top + 224)
        )
        return session.run(None, {"pixels": dinov2_pixels(picture)})

    with ThreadPoolExecutor(cores()) as pool:
        list(pool.map(embed, files[:4]))
        return len(files) / seconds(lambda: list(pool.map(embed, files)))


def _through_api(bench: Bench, files: list[Path]) -> float:
    """Seconds from the first upload until all are searchable, in batches like the upload page's."""
    site = bench.fresh()
    server = site.serve()
    server.api("POST", "/collections", json={"name": "c"}).raise_for_status()

    def upload() -> None:
        for batch in batched(files, min(50, 24 * 2**20 // files[0].stat().st_size)):
            parts = [("files", (path.name, path.read_bytes())) for path in batch]
            server.api("POST", "/collections/c/images", files=parts).raise_for_status()
        wait_for_extraction(server, "c")

    elapsed = seconds(upload)
    site.close()
    return elapsed


def wait_for_extraction(server: Server, slug: str) -> None:
    """Asks as often as the page does, and more often near the end."""
    while pending := server.api("GET", f"/collections/{slug}").json()["pending"]:
        time.sleep(min(pending / 100, 1))
