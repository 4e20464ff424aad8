"""Does a worker's jobs inside a command, so that commands need no server."""

import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from django.conf import settings
from django.db import Error, connection

from retrieval import limits
from retrieval.errors import ModelUnavailableError, UserError
from retrieval.index.stored import DRIFT
from retrieval.models import Collection, Image, Job
from retrieval.services import choice, extraction, job_kinds, jobs, learned, workers
from retrieval.services.outages import first_line, patiently
from retrieval.vision.encoders import MODELS

from .terminal import progress_bar


def fetch_model(name: str) -> None:
    with progress_bar(f"Fetching {MODELS[name].title} (MB)") as advance:
        learned.fetch(name, lambda done, total: advance(done // limits.MB, total // limits.MB))


def fetch_models() -> None:
    for name in learned.states():
        try:
            fetch_model(name)
        except ModelUnavailableError as error:
            print(f"{error} Going on without it.", file=sys.stderr)


def fetch_models_of(collection: Collection) -> None:
    """For a collection whose features were computed on another machine, or before a cache was cleared."""
    if collection.features.filter(descriptor__in=learned.states().keys() - learned.ready_here()).exists():
        fetch_models()


def due(collection: Collection | None) -> int:
    return patiently(lambda: sum(queue.count() for queue in extraction.queues(collection)))


@contextmanager
def extracting(collection: Collection | None) -> Iterator[None]:
    """Extracts features on every core while the block runs, and after it until none are due."""
    patiently(fetch_models)
    stop = threading.Event()

    def work() -> None:
        workers.give_way()
        try:
            while not stop.is_set():
                if not patiently(partial(extraction.extract_next, collection), stop.wait):
                    stop.wait(0.05)
        finally:
            connection.close()

    with workers.on_duty(), ThreadPoolExecutor(settings.WORKER_THREADS) as pool:
        threads = [pool.submit(work) for _ in range(settings.WORKER_THREADS)]
        try:
            yield
            with progress_bar("Indexing") as advance:
                total = left = due(collection)
                while left:
                    advance(total - left, total)
                    for thread in threads:
                        if thread.done():
                            thread.result()
                    time.sleep(min(0.02 + left / 500, 1))
                    left = due(collection)
                if total:
                    advance(total, total)
        finally:
            stop.set()
    if collection:
        patiently(collection.refresh_from_db)


def run_job(job: Job, title: str) -> Job:
    """Does a job here, or follows it if a worker got to it first. Returns it finished, or raises."""
    with workers.on_duty(), progress_bar(title) as advance:
        try:
            while job.is_open:
                if not patiently(partial(jobs.run_next, job_kinds.HANDLERS, only=job, watch=advance)):
                    time.sleep(0.3)
                patiently(job.refresh_from_db)
                if job.total:
                    advance(job.done, job.total)
        except KeyboardInterrupt:
            jobs.close(job, Job.State.CANCELLED)
            raise
        except OSError as error:
            with suppress(Error):  # or a worker would take up what the user was told has failed
                jobs.close(job, Job.State.FAILED, error=first_line(error))
            raise
    if job.state != Job.State.DONE:
        raise UserError(job.error or "The job was cancelled.")
    return job


def finish_pending(collection: Collection | None) -> None:
    """Does what an interrupted run, an upgrade or an outage left undone, or helps a worker that is at it."""
    if (collection.images if collection else Image.objects).filter(due__gt="").exists():
        with extracting(collection):
            pass


def save_index(collection: Collection, changed: int) -> None:
    """Loading the default method's spaces saves them, so that the next process starts at once.

    A small change to a large collection is left for that process to catch up on.
    """
    if changed > collection.images.count() * DRIFT:
        choice.spaces(collection, choice.method(collection, choice.AUTO).weights)
