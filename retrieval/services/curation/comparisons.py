"""Verdicts on pairs of originals, kept from one scan for copies to the next."""

import logging
from collections.abc import Callable

from retrieval import limits
from retrieval.errors import NotFoundError
from retrieval.models import Collection, Comparison, Image
from retrieval.storage import originals
from retrieval.vision import decoding
from retrieval.vision.copies import RULES, Verdict, judge

logger = logging.getLogger(__name__)


class Comparisons:
    """Compares pairs of originals. Each verdict is stored at once, so a scan that is cut off loses none."""

    def __init__(self, collection: Collection, before_work: Callable[[], None]) -> None:
        self.collection, self.before_work = collection, before_work
        self.known = dict(collection.comparisons.values_list("key", "verdict"))
        self.used: set[str] = set()

    def judge(self, first: str, second: str) -> Verdict:
        """Compares two originals by hash. One that is lost or damaged is no copy, and has none."""
        if first > second:
            return self.judge(second, first).reverse()
        key = f"{RULES} {first} {second}"
        self.used.add(key)
        if key not in self.known:
            self.before_work()
            sizes = dict(Image.objects.filter(sha256__in=(first, second)).values_list("sha256", "size"))
            if sum(sizes.values()) > limits.FILE_BYTES:  # More than a process may hold, so both stay.
                return Verdict()
            with decoding.hold_file(sum(sizes.values())):
                files = {sha256: _read_if_intact(sha256) for sha256 in {first, second}}
                if not all(files.values()):  # Not stored, as the file may be put back.
                    return Verdict(better=bool(files[first]))
                self.known[key] = judge(files[first], files[second])
            Comparison.objects.create(collection=self.collection, key=key, verdict=self.known[key])
        verdict = Verdict(*self.known[key])
        if verdict.redundant and not originals.exists(first if verdict.better else second):
            return Verdict(better=not verdict.better)
        return verdict

    def forget_unused(self) -> None:
        stored = self.collection.comparisons.values_list("id", "key")
        Comparison.objects.filter(id__among=[pk for pk, key in stored if key not in self.used]).delete()


def _read_if_intact(sha256: str) -> bytes:
    """An original, or nothing if it is lost or damaged. A storage that does not answer still raises."""
    try:
        data = originals.read_original(sha256)
    except NotFoundError:
        data = b""
    if originals.hash_content(data) == sha256:
        return data
    logger.warning("The original %s is lost or damaged.", sha256)
    return b""
