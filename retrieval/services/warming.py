"""Gets a web process's models and default indexes ready, in the background."""

import threading
from contextlib import suppress

import numpy as np
from django.db import connection

from retrieval.errors import ModelUnavailableError, UserError
from retrieval.models import Collection
from retrieval.vision.encoders import DINOV2
from retrieval.vision.picture import Picture

from . import background, examples, search, startup
from .search_options import SearchOptions


def start() -> None:
    threading.Thread(target=_search_once, daemon=True).start()
    background.repeat(startup.fetch_models, 2, threading.Event())


def _search_once() -> None:
    for collection in Collection.objects.order_by("-revision")[:5]:
        indexed = collection.images.live().filter(due="")[:1]
        with suppress(UserError):
            like = list(map(examples.from_image, indexed))
            search.run(search.Search(collection, SearchOptions.parse({}), like))
    connection.close()
    with suppress(ModelUnavailableError):
        DINOV2.extract(Picture(np.zeros((8, 8, 3), np.uint8)))
