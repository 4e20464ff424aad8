"""Copy detection beside pHash: python -m benchmarks.duplicates DATA_FOLDER

Each set becomes a collection of its pictures and one edited copy of each. A pair counts
as right if it is an original and its copy. Pairs that come from two originals with the same pixels, as
they are or mirrored, are left out. Strict precision counts every other pair as a mistake. Judged
precision also leaves out the pairs from one category of caltech101 or mpeg7, which were gathered and
drawn in ways that let copies in. The true figure lies between the two.
The thresholds were chosen on the first 280 pictures of each set's even-numbered categories, and on
the odd-numbered ones of kth_tips and mpeg7. Those are left out, unless --tuning asks for them.
Last, all the sets are scanned as one collection.
"""

import argparse
import io
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, combinations, cycle, product
from pathlib import Path
from random import Random

import cv2
import imagehash
import numpy as np
from PIL import Image
from rich.console import Console
from rich.table import Table

from retrieval.vision.copies import find_copies
from retrieval.vision.decoding import decode, encode_jpeg
from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.keypoints import KeypointIndex, Keypoints, extract, vote
from retrieval.vision.methods import CLASSIC
from retrieval.vision.picture import Floats, Picture
from retrieval.vision.ranking import ArraySpace

from .edits import EDITS, REFRAMINGS, Edit
from .redundancy import count_verdicts

SETS = ("wang", "caltech101", "grocery", "kth_tips", "mpeg7", "camera")
PHOTOGRAPHS = SETS[:3]
HOLDING_COPIES = ("caltech101", "mpeg7")
PHASH_BITS = 4
ALL_EDITS = [*EDITS, *REFRAMINGS]

Pair = tuple[int, int]


@dataclass(frozen=True)
class Stored:
    """What the product keeps of a picture; the file it comes from; and for a copy, its edit."""

    thumbnail: bytes
    vectors: dict[str, Floats]
    points: Keypoints
    source: Path
    edit: Edit | None


# Each original, followed by its copy.
Trial = list[Stored]


def store(picture: Picture, source: Path = Path(), edit: Edit | None = None) -> Stored:
    vectors = {name: DESCRIPTORS[name].extract(picture) for name in CLASSIC.weights}
    return Stored(encode_jpeg(picture), vectors, extract(picture), source, edit)


def make_trial(paths: list[Path], seed: int) -> Trial:
    random, trial = Random(seed), []
    for path, edit in zip(paths, cycle(ALL_EDITS)):
        data = path.read_bytes()
        edited = edit(Image.fromarray(decode(data, 1024).rgb), random)
        copy = decode(encode_jpeg(Picture(np.asarray(edited)), 90))
        trial += [store(decode(data), path), store(copy, path, edit)]
    return trial


def find_repeats(trial: Trial) -> set[Pair]:
    """The pairs that come from two originals of one size and, but for a level on average, the same pixels."""
    by_shape = defaultdict(list)
    for i in range(0, len(trial), 2):
        grey = decode(trial[i].thumbnail).grey
        by_shape[grey.shape].append((i, grey, grey[:, ::-1].copy()))
    return {
        (a, b)
        for pictures in by_shape.values()
        for (i, grey, _), (j, *views) in combinations(pictures, 2)
        if any(cv2.norm(grey, view, cv2.NORM_L1) < grey.size for view in views)
        for a, b in product((i, i + 1), (j, j + 1))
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


def find_groups(trial: Trial) -> list[list[int]]:
    """Scans as the product does."""
    ids = np.arange(len(trial))
    spaces = {
        name: ArraySpace(
            DESCRIPTORS[name], ids, ids.astype(np.uint64), np.stack([each.vectors[name] for each in trial])
        )
        for name in CLASSIC.weights
    }
    index = KeypointIndex.build(enumerate(each.points for each in trial))
    return find_copies(
        {row: str(row) for row in range(len(trial))},
        spaces,
        lambda query: vote(query, [(index, None)]),
        lambda row: trial[row].points,
        lambda row: decode(trial[int(row)].thumbnail),
        lambda *_: None,
    )


def find_phash_pairs(trial: Trial) -> set[Pair]:
    hashes = np.stack(
        [imagehash.phash(Image.open(io.BytesIO(each.thumbnail))).hash.ravel() for each in trial]
    )
    distances = (hashes[:, None] != hashes).sum(axis=2)
    return {(a, b) for a, b in np.argwhere(np.triu(distances <= PHASH_BITS, 1)).tolist()}


def can_judge(first: Path, second: Path) -> bool:
    return first == second or first.parent != second.parent or first.parents[1].name not in HOLDING_COPIES


def measure_recall(trial: Trial, found: set[Pair], edits: list[Edit]) -> str:
    hits = [(row - 1, row) in found for row, each in enumerate(trial) if each.edit in edits]
    return f"{sum(hits) / max(len(hits), 1):.3f}"


def summarise(trial: Trial, found: set[Pair]) -> list[str]:
    """Recall of the edits and of the reframings, then strict and judged precision."""
    pairs = [(trial[a].source, trial[b].source) for a, b in found - find_repeats(trial)]
    right, judged = sum(a == b for a, b in pairs), sum(can_judge(*pair) for pair in pairs)
    precisions = [f"{right / max(total, 1):.3f}" for total in (len(pairs), judged)]
    return [measure_recall(trial, found, EDITS), measure_recall(trial, found, REFRAMINGS), *precisions]


def report(trials: dict[str, Trial]) -> None:
    columns = "pictures", "edits", "reframings", "strict", "judged", "CPU ms each", "pHash, the same four"
    table = Table("", *columns, title="Recall and precision, over pairs")
    for name, trial in (trials | {"together": list(chain(*trials.values()))}).items():
        start = time.process_time()
        found = {pair for group in find_groups(trial) for pair in combinations(group, 2)}
        cost = f"{1000 * (time.process_time() - start) / len(trial):.1f}"
        phash = " ".join(summarise(trial, find_phash_pairs(trial)))
        table.add_row(name, str(len(trial)), *summarise(trial, found), cost, phash)
    Console(width=140).print(table)
    print(
        "Together:",
        ", ".join(f"{edit.__name__} {measure_recall(trial, found, [edit])}" for edit in ALL_EDITS),
    )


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
    chosen = {
        name: choose_pictures(options.data / name, options.tuning)[: options.pictures] for name in names
    }
    report({name: make_trial(paths, options.seed) for name, paths in chosen.items()})


if __name__ == "__main__":
    main()
