"""One search, whoever asks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from retrieval import limits
from retrieval.errors import ModelUnavailableError, UserError
from retrieval.files.tables import write_csv
from retrieval.index.rows import id_array
from retrieval.models import Collection, Image, Job
from retrieval.vision import ranking
from retrieval.vision.descriptor import Aspect
from retrieval.vision.descriptors import palette
from retrieval.vision.encoders import SIGLIP2, encode_text
from retrieval.vision.method import Method
from retrieval.vision.methods import with_sliders
from retrieval.vision.ranking import Part, Query, Ranking, Space

from . import choice, examples, learned, names
from .examples import Example
from .search_options import SearchOptions
from .tidy import copies


@dataclass(frozen=True)
class Search:
    collection: Collection
    options: SearchOptions
    like: Sequence[Example] = ()
    unlike: Sequence[Example] = ()

    @property
    def is_empty(self) -> bool:
        return not (self.like or names.tidy(self.options.text) or self.options.palette)


@dataclass
class Hit:
    rank: int
    score: float
    id: int
    name: str
    category: str | None
    sha256: str
    width: int
    height: int
    copy_group: int | None
    # How many copies of it were folded away.
    copies: int = 0
    why: dict[Aspect, Part] | None = None

    def as_json(self) -> dict[str, Any]:
        why = {"why": {aspect: part._asdict() for aspect, part in self.why.items()}} if self.why else {}
        return {"id": self.id, "name": self.name, "category": self.category, "score": self.score} | why


@dataclass
class Results:
    method: Method
    hits: list[Hit] = field(default_factory=list)
    more: bool = False
    # While this is open, folding goes by an older look for copies.
    copy_scan: Job | None = None

    def as_json(self, query: str) -> dict[str, Any]:
        return {"query": query, "results": [hit.as_json() for hit in self.hits]}

    def as_csv(self) -> Iterator[str]:
        fields = ("rank", "id", "name", "category", "score")
        return write_csv(fields, ([getattr(hit, key) for key in fields] for hit in self.hits))


def run(search: Search) -> Results:
    options, method = search.options, _method(search)
    query, spaces = _prepare(search, method)
    allowed = id_array(options.images(search.collection)) if options.narrows else None
    rank = partial(ranking.rank, query, method, spaces, allowed=allowed)
    end = min(options.offset + options.k, limits.RESULTS)
    hits, total = (_folded_page if options.fold else _page)(rank, options.offset, end)
    if options.explain:
        parts = ranking.explain(query, method, spaces, np.array([hit.id for hit in hits], np.int64))
        for hit, why in zip(hits, parts, strict=True):
            hit.why = why
    copy_scan = copies.current(search.collection) if options.fold else None
    return Results(method, hits, min(total, limits.RESULTS) > end, copy_scan)


def samples(collection: Collection, count: int = 30) -> list[Image]:
    """Pictures to start a search from, spread over the first 5,000 by name."""
    ids = collection.images.live().order_by("name").values_list("id", flat=True)
    spread = list(ids[:5000])
    return list(Image.objects.filter(id__in=spread[:: len(spread) // count or 1][:count]))


def explain(search: Search, image_id: int) -> list[tuple[Aspect, Part, bool]]:
    """How alike a result is in every aspect, its share in the match, and whether the search weighed it."""
    used = _method(search)
    every = with_sliders(choice.method(search.collection, choice.AUTO), dict.fromkeys(Aspect, 1))
    ids = np.array([image_id])
    parts = []
    for method in (used, every):
        query, spaces = _prepare(search, method)
        held = all(space.holds(ids).all() for space in spaces.values())
        parts.append(ranking.explain(query, method, spaces, ids)[0] if held else {})
    merged = {aspect: Part(part.likeness, 0) for aspect, part in parts[1].items()} | parts[0]
    return [(aspect, merged[aspect], aspect in parts[0]) for aspect in Aspect if aspect in merged]


def _method(search: Search) -> Method:
    options = search.options
    if search.is_empty:
        raise UserError("Give an example picture, words or colours to search for.")
    examples.check_count(len(search.like) + len(search.unlike))
    encoding = bool(options.box) or any(not each.image for each in (*search.like, *search.unlike))
    return with_sliders(choice.method(search.collection, options.method, encoding=encoding), options.sliders)


def _prepare(search: Search, method: Method) -> tuple[Query, dict[str, Space]]:
    collection, options = search.collection, search.options
    text = names.tidy(options.text)
    if text:
        choice.require([SIGLIP2.name], "Search by words")
    needed = ranking.needs(method, examples=bool(search.like), text=bool(text), colours=bool(options.palette))
    spaces = choice.spaces(collection, needed)
    for space in spaces.values():
        model = space.descriptor.model
        if model and not len(space.ids) and (error := learned.states()[model].error):
            raise ModelUnavailableError(error)
    compared = {name: spaces[name] for name in ranking.needs(method, examples=bool(search.like))}
    boxes = [options.region, *[None] * len(search.like)]
    # The source of a box stays in the results: finding it there shows that the search works.
    own = [each.image.pk for each in (*search.like[bool(options.box) :], *search.unlike) if each.image]
    query = Query(
        like=[
            examples.vectors(each, collection, compared, box)
            for each, box in zip(search.like, boxes, strict=False)
        ],
        unlike=[examples.vectors(each, collection, compared) for each in search.unlike],
        text=encode_text(text) if text else None,
        colours=palette.from_colours(options.colours) if options.palette else None,
        region=bool(options.box and search.like),
        exclude=np.array(own, np.int64),
    )
    return query, spaces


def _page(rank: Callable[[int], Ranking], start: int, end: int) -> tuple[list[Hit], int]:
    """The hits from `start` to `end`, and how many there are in all."""
    found = rank(end)
    return _hits(found, start), found.total


def _folded_page(rank: Callable[[int], Ranking], start: int, end: int) -> tuple[list[Hit], int]:
    """Ranks ever deeper, until what is left after folding goes beyond `end`."""
    depth = max(2 * end, 200)
    while True:
        found = rank(depth)
        hits = _folded(_hits(found, 0))
        if len(hits) > end or depth >= found.total:
            return hits[start:end], len(hits)
        depth *= 4


def _hits(found: Ranking, start: int) -> list[Hit]:
    ids, scores = found.ids[start:].tolist(), found.scores[start:].tolist()
    fields = ("id", "name", "category__name", "sha256", "width", "height", "copy_group")
    rows = {row[0]: row for row in Image.objects.filter(id__among=ids).values_list(*fields)}
    ranked = enumerate(zip(ids, scores, strict=True), start + 1)
    return [Hit(rank, round(score, 6), *rows[pk]) for rank, (pk, score) in ranked if pk in rows]


def _folded(hits: list[Hit]) -> list[Hit]:
    """Keeps the best of those that have the same bytes, or that the last scan found to be copies."""
    best: dict[int | str, Hit] = {}
    for hit in hits:
        first = best.setdefault(hit.copy_group or hit.sha256, hit)
        first.copies += first is not hit
    for rank, hit in enumerate(best.values(), 1):
        hit.rank = rank
    return list(best.values())
