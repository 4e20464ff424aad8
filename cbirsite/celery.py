"""The Celery app. The database knows what is pending, so a message is only a call to look there.

Hence messages are acknowledged on receipt, and one that is lost or delivered twice does no harm.
"""

import os
import ssl

import django
from celery import Celery
from django.conf import settings

from .dispatcher import Dispatcher
from .environment import IN_PROCESS_BROKER

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cbirsite.settings")
django.setup()

_IN_PROCESS = {"polling_interval": 0.1}
# By default kombu waits for ever, both on a silent server and for a publisher's connection.
_REDIS = {"socket_timeout": 10, "socket_connect_timeout": 5, "socket_keepalive": True, "max_retries": 0}

# Celery's Django fix-up would import from the working folder, and reconnect to the database for each task.
app = Celery("cbir", fixups=[])
app.conf.update(
    broker_url=settings.BROKER_URL,
    broker_transport_options=_IN_PROCESS if settings.BROKER_URL == IN_PROCESS_BROKER else _REDIS,
    # Left alone, kombu accepts any certificate.
    broker_use_ssl=settings.BROKER_URL.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_channel_error_retry=True,
    task_default_queue="cbir",
    task_ignore_result=True,
    task_publish_retry=False,
    # Threads, because ONNX Runtime and OpenCV release the GIL and do not survive a fork.
    worker_pool="threads",
    # The four beyond extraction are for jobs, and for turning away messages that find no room.
    worker_concurrency=settings.WORKER_THREADS + 4,
    worker_prefetch_multiplier=0,
    # This affects only late acknowledgements. While it is off, Celery warns at every outage.
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)
app.steps["worker"].add(Dispatcher)
