"""The Celery app. The database knows what is pending, so a message is only a call to look there."""

import os

from celery import Celery
from django.conf import settings

from .dispatcher import Dispatcher

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cbirsite.settings")

app = Celery("cbir", include=["retrieval.tasks"])
app.conf.update(
    broker_url=settings.BROKER_URL,
    broker_transport_options={"polling_interval": 0.1} if settings.BROKER_URL == "memory://localhost" else {},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_default_queue="cbir",
    task_ignore_result=True,
    task_publish_retry=False,
    # Threads, because ONNX Runtime and OpenCV release the GIL and do not survive a fork.
    worker_pool="threads",
    # The three beyond extraction are for jobs, and for turning away messages that find no room.
    worker_concurrency=settings.WORKER_THREADS + 3,
    worker_prefetch_multiplier=0,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)
app.steps["worker"].add(Dispatcher)
