"""Copy detection beside pHash: python -m benchmarks.duplicates DATA_FOLDER

Each set becomes a collection of its pictures and an edited copy of every second one. A pair counts
as right if it is an original and its copy. Pairs that come from two originals with the same pixels, as
they are or mirrored, are left out; any other copies that a set itself holds count as mistakes.
The thresholds were chosen on the first 280 pictures of each set's even-numbered categories, and on
the odd-numbered ones of kth_tips and mpeg7. Those are left out, unless --tuning asks for them.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, combinations, product
from pathlib import Path
from random import Random

import cv2
import imagehash
import numpy as np
from PIL import Image
from rich.console import Console
from rich.table import Table

from retrieval.vision.copies import find_groups
from retrieval.vision.decoding import decode, encode_jpeg
from retrieval.vision.encoders import DINOV2, MODELS
from retrieval.vision.picture import Floats, Picture

from .edits import EDITS

SETS = ("wang", "caltech101", "grocery", "kth_tips", "mpeg7", "camera")
PHASH_BITS = (4, 10, 16)

Pair = tuple[int, int]


@dataclass(frozen=True)
class Trial:
    """A collection's thumbnails and vectors, and the edit behind each true pair."""

    thumbnails: list[bytes]
    vectors: Floats
    truth: dict[Pair, str]


def make_trial(paths: list[Path], seed: int) -> Trial:
    random = Random(seed)
    thumbnails: list[bytes] = []
    vectors, truth = [], {}
    for number, path in enumerate(paths):
        data = path.read_bytes()
        pictures = [decode(data)]
        if number % 2 == 0:
            edit = EDITS[number // 2 % len(EDITS)]
            edited = edit(Image.fromarray(decode(data, 1024).rgb), random)
            pictures.append(decode(encode_jpeg(Picture(np.asarray(edited)), 90)))
            truth[len(thumbnails), len(thumbnails) + 1] = edit.__name__
        thumbnails += [encode_jpeg(picture) for picture in pictures]
        vectors += [DINOV2.extract(picture) for picture in pictures]
    return Trial(thumbnails, np.stack(vectors), truth)


def find_repeats(trial: Trial) -> set[Pair]:
    """The pairs that come from two originals of one size and, but for a level on average, the same pixels."""
    copies = dict(trial.truth.keys())
    by_shape = defaultdict(list)
    for i in sorted(set(range(len(trial.thumbnails))) - set(copies.values())):
        grey = decode(trial.thumbnails[i]).grey
        by_shape[grey.shape].append((i, grey, grey[:, ::-1].copy()))
    return {
        (a, b)
        for pictures in by_shape.values()
        for (i, grey, _), (j, *views) in combinations(pictures, 2)
        if any(cv2.norm(grey, view, cv2.NORM_L1) < grey.size for view in views)
        for a, b in product({i, copies.get(i, i)}, {j, copies.get(j, j)})
    }


def choose_pictures(folder: Path, tuning: bool) -> list[Path]:
    """Category by category, so that the other shots of each subject are there too."""
    categories = [sorted(path.iterdir()) for path in sorted(folder.iterdir()) if path.is_dir()]
    if not categories:
        return sorted(folder.iterdir())
    even, odd = list(chain(*categories[::2])), list(chain(*categories[1::2]))
    if folder.name in ("kth_tips", "mpeg7"):
        return odd + even[:280] if tuning else even[280:]
    return even[:280] if tuning else even[280:] + odd


def find_our_pairs(trial: Trial) -> set[Pair]:
    ids = range(len(trial.thumbnails))
    groups = find_groups(ids, trial.vectors, lambda i: decode(trial.thumbnails[i]), lambda *_: None)
    return {pair for group in groups for pair in combinations(group, 2)}


def find_phash_pairs(trial: Trial) -> dict[str, set[Pair]]:
    hashes = np.stack(
        [imagehash.phash(Image.fromarray(decode(data).rgb)).hash.ravel() for data in trial.thumbnails]
    )
    distances = (hashes[:, None] != hashes).sum(axis=2)
    return {
        f"pHash, {bits} bits": {(a, b) for a, b in np.argwhere(np.triu(distances <= bits, 1)).tolist()}
        for bits in PHASH_BITS
    }


def summarise(results: Iterable[tuple[Trial, set[Pair]]], edit: str | None = None) -> str:
    """Recall / precision, or for one edit its recall."""
    right = wanted = claimed = 0
    for trial, found in results:
        truth = {pair for pair, name in trial.truth.items() if edit in (None, name)}
        right, wanted, claimed = right + len(truth & found), wanted + len(truth), claimed + len(found)
    recall = f"{right / max(wanted, 1):.3f}"
    return recall if edit else f"{recall} / {right / max(claimed, 1):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the image sets")
    parser.add_argument("--pictures", type=int, default=420, help="originals from each set")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--tuning", action="store_true", help="use the pictures that set the thresholds")
    options = parser.parse_args()
    names = [name for name in SETS if (options.data / name).is_dir()]
    if not names:
        parser.error(f"{options.data} holds none of {', '.join(SETS)}")
    MODELS["dinov2"].prepare()

    results: dict[str, list[tuple[Trial, set[Pair]]]] = {}
    seconds = pictures = 0.0
    for name in names:
        paths = choose_pictures(options.data / name, options.tuning)[: options.pictures]
        trial = make_trial(paths, options.seed)
        start = time.process_time()
        ours = find_our_pairs(trial)
        seconds += time.process_time() - start
        pictures += len(trial.thumbnails)
        repeats = find_repeats(trial)
        for method, found in ({"ours": ours} | find_phash_pairs(trial)).items():
            results.setdefault(method, []).append((trial, found - repeats))

    table = Table("", *results, title="Recall / precision over pairs")
    for number, name in enumerate(names):
        table.add_row(name, *(summarise([sets[number]]) for sets in results.values()))
    table.add_row("all", *map(summarise, results.values()), end_section=True)
    for edit in EDITS:
        table.add_row(edit.__name__, *(summarise(sets, edit.__name__) for sets in results.values()))
    Console(width=100).print(table)
    print(f"{pictures:.0f} pictures, {1000 * seconds / pictures:.1f} ms of CPU each with decoding")


if __name__ == "__main__":
    main()
