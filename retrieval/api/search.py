from typing import Any, Literal

from django.http import HttpRequest
from ninja import Field, File, Form, Router, Schema, UploadedFile

from retrieval import limits
from retrieval.errors import UserError
from retrieval.services import choice, collections, examples, search
from retrieval.services.search_options import SearchOptions
from retrieval.transfers import csv_download, uploaded_picture
from retrieval.vision.descriptor import Aspect

from .base import Id

router = Router()


class SearchIn(SearchOptions):
    image_id: Id | None = Field(
        None, description="A stored picture as the query. It is left out of the results."
    )
    like_id: list[Id] = Field([], max_length=limits.EXAMPLES, description="Further stored examples.")
    unlike_id: list[Id] = Field(
        [], max_length=limits.EXAMPLES, description="Stored examples of what is not wanted."
    )
    format: Literal["json", "csv"] = "json"


class Part(Schema):
    likeness: float
    share: float


class Hit(Schema):
    id: int
    name: str
    category: str | None
    score: float
    why: dict[Aspect, Part] | None = None


class SearchOut(Schema):
    query: str
    results: list[Hit]


class MethodOut(Schema):
    name: str
    title: str
    family: str


@router.get("/methods", response=list[MethodOut])
def list_methods(request: HttpRequest) -> Any:
    return choice.available()


@router.post("/collections/{slug}/search", response=SearchOut, exclude_unset=True)
def search_collection(
    request: HttpRequest,
    slug: str,
    form: Form[SearchIn],
    file: File[UploadedFile | None] = None,
    like: File[list[UploadedFile] | None] = None,
    unlike: File[list[UploadedFile] | None] = None,
) -> Any:
    """Give `file`, `image_id`, `text` or `palette`, or several of them. An uploaded picture is not kept."""
    collection = collections.by_slug(slug)
    if file and form.image_id:
        raise UserError("Give file or image_id, not both. Further examples go in like and like_id.")
    main = _examples([file] if file else [], [form.image_id] if form.image_id else [])
    wanted = main + _examples(like, form.like_id)
    results = search.run(search.Search(collection, form, wanted, _examples(unlike, form.unlike_id)))
    if form.format == "csv":
        return csv_download(f"{slug}-results.csv", results.as_csv())
    return results.as_json(wanted[0].name if wanted else form.text or ", ".join(form.palette))


def _examples(files: list[UploadedFile] | None, ids: list[int]) -> list[examples.Example]:
    examples.check_count(len(files or ()))
    uploaded = [examples.from_bytes(*uploaded_picture(file)) for file in files or ()]
    return uploaded + examples.from_references([str(pk) for pk in ids])
