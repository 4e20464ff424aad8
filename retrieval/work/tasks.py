"""The Celery tasks, and the sweep that sends again what is overdue."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from celery.worker.state import reserved_requests
from django.db import close_old_connections

from retrieval.outages import first_line
from retrieval.services.features import extraction

from . import jobs, queues
from .app import app
from .queues import Queue

logger = logging.getLogger(__name__)

stopping = threading.Event()
_last_error = ""


@app.task(name="extract_features")
def extract_features(image_ids: list[int]) -> None:
    with _left_pending_on_error():
        extraction.extract(image_ids)


@app.task(name="run_job", acks_late=True)  # so that a busy worker holds back no job from an idle one
def run_job(job_id: int) -> None:
    with _left_pending_on_error():
        jobs.run(job_id, stopping.is_set)


def sweep(queue: Queue) -> None:
    """Sends the work that is pending and nobody's, if this worker has room for it and its queue is empty."""
    held = [request.args[0] for request in list(reserved_requests)]
    room = queue.threads * (3 if queue == Queue.PICTURES else 1) - len(held)
    if room <= 0:
        return
    if queue == Queue.PICTURES:
        overdue: list = extraction.next_batches(room, skip=[pk for ids in held for pk in ids])
    else:
        overdue = list(jobs.waiting(queue).exclude(id__in=held).values_list("id", flat=True)[:room])
    if overdue and not _count_queued(queue):
        queues.send(queue, overdue)


def _count_queued(queue: Queue) -> int:
    with app.connection_or_acquire() as connection:
        return connection.default_channel.queue_declare(queue.broker_name).message_count


@contextmanager
def _left_pending_on_error() -> Iterator[None]:
    """Reports an error, such as an outage, once. The work stays pending, so a sweep sends it again."""
    global _last_error
    try:
        close_old_connections()
        yield
        _last_error = ""
    except Exception as error:
        if str(error) != _last_error:
            logger.warning("Work was interrupted and will be taken up again: %s", first_line(error))
        _last_error = str(error)
        stopping.wait(1)
