"""Copy detection beside pHash: python -m benchmarks.duplicates DATA_FOLDER

Each set becomes a collection of its pictures and an edited copy of every second one. A pair counts
as right if it is an original and its copy. Pairs that come from two originals with the same pixels, as
they are or mirrored, are left out. Strict precision counts every other pair as a mistake. Judged
precision also leaves out the pairs from one category of caltech101 or mpeg7, which were gathered and
drawn in ways that let copies in. The true figure lies between the two.
The thresholds were chosen on the first 280 pictures of each set's even-numbered categories, and on
the odd-numbered ones of kth_tips and mpeg7. Those are left out, unless --tuning asks for them.
Two rules for drawings were set after seeing the mistakes on the rest of mpeg7, so its row is no fair test.
"""

import argparse
import hashlib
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

from retrieval.vision.copies import choose_method, find_copies
from retrieval.vision.copies.candidates import SPARE_LOOKS
from retrieval.vision.decoding import decode, encode_jpeg
from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.encoders import MODELS
from retrieval.vision.picture import Floats, Picture
from retrieval.vision.ranking import ArraySpace

from .edits import EDITS
from .redundancy import count_verdicts

SETS = ("wang", "caltech101", "grocery", "kth_tips", "mpeg7", "camera")
PHOTOGRAPHS = SETS[:3]
HOLDING_COPIES = ("caltech101", "mpeg7")
PHASH_BITS = (4, 10)
# Whether DINOv2 is there, and the spare looks, of which a large collection has next to none a picture.
VARIANTS = {"ours": (True, SPARE_LOOKS), "no spare looks": (True, 0), "no model": (False, SPARE_LOOKS)}

Pair = tuple[int, int]


@dataclass(frozen=True)
class Trial:
    """A collection's thumbnails and vectors, the edit behind each true pair, and each picture's file."""

    thumbnails: list[bytes]
    vectors: dict[str, Floats]
    truth: dict[Pair, str]
    sources: list[Path]


def make_trial(paths: list[Path], seed: int) -> Trial:
    random = Random(seed)
    thumbnails: list[bytes] = []
    vectors: dict[str, list[Floats]] = {name: [] for name in choose_method(learned=True).weights}
    sources, truth = [], {}
    for number, path in enumerate(paths):
        data = path.read_bytes()
        pictures = [decode(data)]
        if number % 2 == 0:
            edit = EDITS[number // 2 % len(EDITS)]
            edited = edit(Image.fromarray(decode(data, 1024).rgb), random)
            pictures.append(decode(encode_jpeg(Picture(np.asarray(edited)), 90)))
            truth[len(thumbnails), len(thumbnails) + 1] = edit.__name__
        thumbnails += [encode_jpeg(picture) for picture in pictures]
        sources += [path] * len(pictures)
        for name, rows in vectors.items():
            rows.extend(map(DESCRIPTORS[name].extract, pictures))
    return Trial(thumbnails, {name: np.stack(rows) for name, rows in vectors.items()}, truth, sources)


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


def find_our_pairs(trial: Trial, learned: bool, spare_looks: int) -> set[Pair]:
    hashes = [hashlib.sha256(data).hexdigest() for data in trial.thumbnails]
    files = dict(zip(hashes, trial.thumbnails, strict=True))
    ids, keys = np.arange(len(hashes)), np.array([int(each[:16], 16) for each in hashes], np.uint64)
    spaces = {name: ArraySpace(DESCRIPTORS[name], ids, keys, rows) for name, rows in trial.vectors.items()}
    groups = find_copies(
        dict(enumerate(hashes)),
        choose_method(learned),
        spaces,
        lambda content: decode(files[content]),
        lambda *_: None,
        spare_looks,
    )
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


def can_judge(trial: Trial, pair: Pair) -> bool:
    first, second = (trial.sources[i] for i in pair)
    return first == second or first.parent != second.parent or first.parents[1].name not in HOLDING_COPIES


def summarise(results: Iterable[tuple[Trial, set[Pair]]], edit: str | None = None) -> str:
    """Recall / strict precision / judged precision, or for one edit its recall."""
    right = wanted = claimed = judged = 0
    for trial, found in results:
        truth = {pair for pair, name in trial.truth.items() if edit in (None, name)}
        right, wanted, claimed = right + len(truth & found), wanted + len(truth), claimed + len(found)
        judged += sum(can_judge(trial, pair) for pair in found)
    totals = [wanted] if edit else [wanted, claimed, judged]
    return " / ".join(f"{right / max(total, 1):.3f}" for total in totals)


def time_originals(trial: Trial) -> float:
    """Seconds of CPU for a scan of the set's own pictures, without the copies."""
    rows = sorted(set(range(len(trial.thumbnails))) - {copy for _, copy in trial.truth})
    vectors = {name: matrix[rows] for name, matrix in trial.vectors.items()}
    originals = Trial([trial.thumbnails[i] for i in rows], vectors, {}, [trial.sources[i] for i in rows])
    start = time.process_time()
    find_our_pairs(originals, *VARIANTS["ours"])
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the image sets")
    parser.add_argument("--pictures", type=int, default=420, help="originals from each set")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--tuning", action="store_true", help="use the pictures that set the thresholds")
    parser.add_argument("--redundancy", action="store_true", help="judge pairs of originals instead")
    options = parser.parse_args()
    names = [name for name in SETS if (options.data / name).is_dir()]
    if not names:
        parser.error(f"{options.data} holds none of {', '.join(SETS)}")
    if options.redundancy:
        pools = [
            choose_pictures(options.data / name, options.tuning) for name in names if name in PHOTOGRAPHS
        ]
        paths = [path for pool in pools for path in Random(options.seed).sample(pool, options.pictures)]
        invoices = range(1000 * options.seed, 1000 * options.seed + options.pictures)
        Console().print(count_verdicts(map(Path.read_bytes, paths), invoices, options.seed))
        return
    MODELS["dinov2"].prepare()

    results: dict[str, list[tuple[Trial, set[Pair]]]] = {}
    speeds = []
    for name in names:
        paths = choose_pictures(options.data / name, options.tuning)[: options.pictures]
        trial = make_trial(paths, options.seed)
        ours = {variant: find_our_pairs(trial, *settings) for variant, settings in VARIANTS.items()}
        speeds.append(f"{name} {1000 * time_originals(trial) / len(paths):.1f}")
        repeats = find_repeats(trial)
        for method, found in (ours | find_phash_pairs(trial)).items():
            results.setdefault(method, []).append((trial, found - repeats))

    table = Table("", *results, title="Recall / strict precision / judged precision, over pairs")
    for number, name in enumerate(names):
        table.add_row(name, *(summarise([sets[number]]) for sets in results.values()))
    table.add_row("all", *map(summarise, results.values()), end_section=True)
    for edit in EDITS:
        table.add_row(edit.__name__, *(summarise(sets, edit.__name__) for sets in results.values()))
    Console(width=140).print(table)
    print("Milliseconds of CPU a picture, without the copies:", ", ".join(speeds))


if __name__ == "__main__":
    main()
