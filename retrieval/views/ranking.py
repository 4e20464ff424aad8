"""What the pages that rank pictures share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from retrieval import index
from retrieval.models import Collection

from .base import View

_cores = threading.Semaphore(settings.CORES)


def searching(view: View) -> View:
    """For a view that ranks: while a large index loads, it shows the progress and is asked for again."""

    @wraps(view)
    def prompt(request: HttpRequest, collection: Collection, **arguments: Any) -> HttpResponseBase:
        try:
            with _turn(), index.impatiently():
                return view(request, collection, **arguments)
        except index.StillLoadingError as loading:
            polled = "HX-Request" in request.headers
            context = {"collection": collection, "share": loading.share, "polled": polled}
            response = render(
                request, "parts/loading.html" if polled else "loading.html", context, status=202
            )
            response.headers["Refresh"] = "1"
            return response

    return prompt


@contextmanager
def _turn() -> Iterator[None]:
    """More searches than cores only fight over Python's lock. But none waits long behind a slow one."""
    ours = _cores.acquire(timeout=1)
    try:
        yield
    finally:
        if ours:
            _cores.release()
