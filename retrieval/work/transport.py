"""Celery's Redis transport, with the newest pictures first, so that an upload waits behind no backlog."""

from typing import Any

from kombu.transport import redis
from kombu.utils.json import dumps

from .queues import Queue


class Channel(redis.Channel):
    # The sweep sends again what a worker had not begun. In an outage kombu would dump that to a file.
    do_restore = False

    def _put(self, queue: str, message: Any, **options: Any) -> None:
        if queue == Queue.PICTURES.broker_name:
            with self.conn_or_acquire() as client:
                client.rpush(queue, dumps(message))  # Workers take from the right.
        else:
            super()._put(queue, message, **options)


class Transport(redis.Transport):
    Channel = Channel
