"""The pictures that a search starts from, and their vectors."""

import re
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

import numpy as np

from retrieval import limits
from retrieval.errors import NotFoundError, UserError, about
from retrieval.models import Collection, Image
from retrieval.vision import decoding, regions
from retrieval.vision.picture import WORKING_SIDE, Floats, Picture
from retrieval.vision.ranking import Space
from retrieval.vision.regions import Box

from . import originals, renditions

QUERY_LIFETIME = timedelta(days=7)
_CACHED = 64


@dataclass(frozen=True)
class Example:
    sha256: str
    name: str
    # The picture with its long side at most so many pixels.
    decode: Callable[[int], Picture]
    image: Image | None = None

    @property
    def reference(self) -> str:
        """How a search's URL names it."""
        return str(self.image.pk) if self.image else self.sha256


@dataclass
class _Seen:
    picture: Picture
    vectors: dict[tuple[str, int], Floats] = field(default_factory=dict)


_seen: OrderedDict[tuple[str, Box | None], _Seen] = OrderedDict()
_seen_lock = threading.Lock()


def check_count(count: int) -> None:
    if count > limits.EXAMPLES:
        raise UserError(f"A search takes up to {limits.EXAMPLES} example pictures.")


def from_bytes(name: str, data: bytes) -> Example:
    """Decodes it at once, so that a bad file is refused here, by name."""
    example = Example(originals.digest(data), name, partial(decoding.decode, data))
    with about(name):
        _look_at(example, None)
    return example


def keep(name: str, data: bytes) -> Example:
    """Stores an uploaded query for a while, outside any collection, so that a URL can name it."""
    example = from_bytes(name, data)
    originals.note_loose([example.sha256], keep=QUERY_LIFETIME)
    originals.ensure(example.sha256, data)
    renditions.keep(example.sha256, _look_at(example, None).picture)
    return example


def from_references(references: list[str]) -> list[Example]:
    """Each is an image's id, from any collection, or the hash of a kept query."""
    check_count(len(references))
    ids = [int(reference) for reference in references if re.fullmatch("[0-9]{1,18}", reference)]
    images = {str(pk): image for pk, image in Image.objects.in_bulk(ids).items()}
    return [_stored(images[each]) if each in images else _kept(each) for each in references]


def _stored(image: Image) -> Example:
    return Example(image.sha256, image.name, partial(renditions.decode_original, image.sha256), image)


def _kept(sha256: str) -> Example:
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        raise NotFoundError(f"There is no picture {sha256!r}.")
    if not originals.exists(sha256):
        raise NotFoundError(f"Query pictures are kept for {QUERY_LIFETIME.days} days. Upload this one again.")
    return Example(sha256, "Your picture", partial(renditions.decode_original, sha256))


def vectors(
    example: Example, collection: Collection, spaces: Mapping[str, Space], box: Box | None = None
) -> dict[str, Floats]:
    """The example's vector in each space: the stored one where there is one, else computed."""
    stored = example.image if example.image and example.image.collection_id == collection.pk else None
    found = {}
    for name, space in spaces.items():
        ids = np.array([stored.pk] if stored and not box else [], np.int64)
        if space.holds(ids).any():
            found[name] = space.vectors(ids)[0]
        else:
            seen, key = _look_at(example, box), (name, space.descriptor.version)
            if key not in seen.vectors:
                seen.vectors[key] = space.descriptor.extract(seen.picture)
            found[name] = seen.vectors[key]
    return found


def _look_at(example: Example, box: Box | None) -> _Seen:
    """Recent examples are remembered, so that paging and steering neither decode nor encode again."""
    seen = _seen.get((example.sha256, box))
    if seen is None:
        seen = _Seen(regions.cut(example.decode, box) if box else example.decode(WORKING_SIDE))
    with _seen_lock:
        _seen[example.sha256, box] = seen
        _seen.move_to_end((example.sha256, box))
        if len(_seen) > _CACHED:
            _seen.popitem(last=False)
    return seen
