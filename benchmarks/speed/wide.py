"""Every page, route and command, at three sizes."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain

from retrieval.vision.methods import METHODS
from tests.processes import Installation

from .bench import Bench, Browser, milliseconds, row, seconds

SIZES = (1_000, 10_000, 100_000)
API = "/api/v1/collections/big"
SEARCH = "/c/big/search/?like=5"
TOOLS = {"groups": "groups", "suggestions": "suggestions", "mislabels": "mislabels", "duplicates": "copies"}
PAGES = {
    "collections": "/",
    "gallery": "/c/big/",
    "gallery, last page": "/c/big/?page=999999",
    "gallery, a category": "/c/big/?category=kind+7",
    "gallery, unlabelled": "/c/big/?unlabelled=1",
    "gallery, by name": "/c/big/?name=77",
    "gallery, by size and date": "/c/big/?min_size=100&since=2020-01-01",
    "a picture": "/images/5/",
    "categories": "/c/big/categories/",
    "upload": "/c/big/add/",
    "bin": "/c/big/bin/",
    "progress": "/c/big/progress/",
    "search, empty": "/c/big/search/",
    "search, auto": SEARCH,
    "search, page 20": f"{SEARCH}&page=20",
    "search, feedback": SEARCH + "".join(f"&like={pk}&unlike={pk + 20}" for pk in range(10, 20)),
    "search, a box": f"{SEARCH}&box=0,0,0.5,0.5",
    "search, sliders": f"{SEARCH}&mix=on&content=50&colour=50&texture=50&shape=50",
    "search, colours": "/c/big/search/?palette=ff0000:50&palette=00aa00:20",
    "search, in a category": f"{SEARCH}&category=kind+7",
    "search, by size and date": f"{SEARCH}&min_size=100&since=2020-01-01",
    "search, folded": f"{SEARCH}&fold=on",
    **{f"search, {name}": f"{SEARCH}&method={name}" for name in METHODS if name != "siglip2"},
    "search, as CSV": "/c/big/search/results.csv?like=5",
    "why this match": "/c/big/search/why/6/?like=5",
    "compare": "/c/big/compare/?like=5",
    **{f"tidy, {page}": f"/c/big/tidy/{page}/" for page in TOOLS.values()},
    "evaluations": "/c/big/evaluations/",
    "admin console": "/admin/",
    "admin, images": "/admin/retrieval/image/",
    "admin, images by name": "/admin/retrieval/image/?q=77",
    "admin, categories": "/admin/retrieval/category/",
    "API, a collection": API,
    "API, images": f"{API}/images",
    "API, categories": f"{API}/categories",
}


def measure(bench: Bench) -> None:
    columns = [dict(chain(_timings(bench, size), _words(bench, size))) for size in SIZES]
    row("", *(f"{size:,}" for size in SIZES))
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


def _words(bench: Bench, size: int) -> Iterator[tuple[str, float]]:
    site = bench.synthetic("words", size)
    browser = Browser(site, site.serve().url)
    for name, path in {
        "words": "/c/big/search/?text=horse+{}",
        "auto with SigLIP 2": "/c/big/search/?like={}",
    }.items():
        browser.get(path.format(9))
        yield f"search, {name}, ms", milliseconds(browser.get, map(path.format, range(1, 6)))
    site.close()


def _timings(bench: Bench, size: int) -> Iterator[tuple[str, float]]:
    site = bench.synthetic("whole", size)
    browser = Browser(site, site.serve().url)
    # Changing the collection first makes every scan out of date.
    for name, count in (("5,000", min(5000, size)), ("all", size)):
        body: dict = {"ids": list(range(1, count + 1)), "category": "changed"}
        start = time.perf_counter()
        change = browser.post(f"{API}/labels", json=body).json()["id"]
        yield f"label {name}, ms", 1000 * (time.perf_counter() - start)
        yield f"undo {name}, ms", 1000 * seconds(browser.post, f"{API}/labels/{change}/undo")
    for tool in TOOLS:
        browser.post(f"/c/big/tidy/{tool}/again/", allow_redirects=False)
        yield f"{tool} job, s", seconds(_wait_for, browser, browser.post(f"{API}/{tool}").json()["job"]["id"])
    job = browser.post(f"{API}/evaluations", json={"methods": ["auto"], "sample": 1}).json()["id"]
    yield "evaluation job (auto, a query a category), s", seconds(_wait_for, browser, job)
    evaluation = f"/c/big/evaluations/{job}/"
    pages = PAGES | {"an evaluation": evaluation, "an evaluation, a category": f"{evaluation}categories/1/"}
    for name, path in pages.items():
        browser.get(path)
        yield f"{name}, ms", milliseconds(browser.get, [path] * 5)
    yield "labels as CSV, ms", milliseconds(browser.get, ["/c/big/labels.csv"])
    site.close()
    yield from _commands(bench, site)


def _wait_for(browser: Browser, job: int) -> None:
    while (state := browser.get(f"/api/v1/jobs/{job}").json())["state"] != "done":
        if state["error"]:
            raise RuntimeError(state["error"])
        time.sleep(0.2)


def _commands(bench: Bench, site: Installation) -> Iterator[tuple[str, float]]:
    archive, query = bench.scratch / f"{site.folder.name}.zip", next((bench.data / "wang").glob("*/*"))
    run = partial(seconds, site.run)
    yield "cbir --help, s", run("--help")
    yield "cbir search, s", run("search", query, "--collection", "big")
    yield "cbir verify, s", run("verify")
    yield "cbir export, s", run("export", archive, "--collection", "big")
    restored = bench.fresh()
    yield "cbir restore, s", seconds(restored.run, "restore", archive)
    folder = bench.scratch / f"{site.folder.name}-files"
    with closing(sqlite3.connect(site.folder / "data" / "cbir.sqlite3")) as database:
        for name, sha256 in database.execute("SELECT name, sha256 FROM retrieval_image"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(site.folder / "data" / "originals" / sha256[:2] / sha256, folder / name)
    yield "cbir ingest of the same files, s", run("ingest", folder, "--collection", "big")
