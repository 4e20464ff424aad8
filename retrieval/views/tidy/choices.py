"""What a review form says: which pictures it offered, and what the user chose.

A choice is a field whose name says what it is about, so that it means the same on any page and after
any scan. static/choices.js remembers them in the browser, and sends those of other pages as `elsewhere`.
"""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable

import numpy as np
from django.http import HttpRequest
from pydantic import TypeAdapter

from retrieval.errors import UserError

_DAMAGED = "That form is damaged. Nothing was changed: reload the page and try again."
# Room for ten million ids.
_UNPACKED_BYTES = 80_000_000
_FIELDS = TypeAdapter(dict[str, str])


def read_choices(request: HttpRequest) -> dict[str, str]:
    """The user's choices by field name, "" if unticked. The page's own fields override `elsewhere`."""
    try:
        elsewhere = _FIELDS.validate_json(request.POST.get("elsewhere") or "{}")
    except ValueError as error:
        raise UserError(_DAMAGED) from error
    return elsewhere | {name: request.POST.getlist(name)[-1] for name in request.POST}


def pack_ids(ids: Iterable[int]) -> str:
    """Any number of ids as one short field: the gaps between them, compressed."""
    gaps = np.diff(np.sort(np.fromiter(ids, "<i8")), prepend=0)
    return b64encode(zlib.compress(gaps.tobytes(), 1)).decode()


def read_ids(request: HttpRequest, field: str) -> set[int]:
    """The ids that `pack_ids` put in a field."""
    try:
        gaps = zlib.decompressobj().decompress(b64decode(request.POST.get(field, "")), _UNPACKED_BYTES)
        return set(np.frombuffer(gaps, "<i8").cumsum().tolist())
    except (ValueError, zlib.error) as error:
        raise UserError(_DAMAGED) from error
