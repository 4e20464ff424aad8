"""The Celery app, set up from Django's settings."""

import ssl

from celery import Celery
from django.conf import settings
from kombu.transport import TRANSPORT_ALIASES

# By default kombu waits for ever, both on a silent server and for a publisher's connection.
_REDIS = {"socket_timeout": 5, "socket_connect_timeout": 2, "socket_keepalive": True, "max_retries": 0}
# The sweep sends again what is lost, so Redis need not track acknowledgements. One that is still to be made
# when Redis goes away would crash the worker.
_REDIS["ack_emulation"] = False
TRANSPORT_ALIASES.update(dict.fromkeys(("redis", "rediss"), "retrieval.work.transport:Transport"))

# Celery's Django fix-up would import from the working folder, and reconnect to the database for each task.
app = Celery("cbir", fixups=[])
app.conf.update(
    broker_url=settings.BROKER_URL or "memory://localhost",
    broker_transport_options=_REDIS if settings.BROKER_URL else {"polling_interval": 0.05},
    # Left alone, kombu accepts any certificate.
    broker_use_ssl=settings.BROKER_URL.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_channel_error_retry=True,
    control_exchange="cbir",
    task_ignore_result=True,
    task_publish_retry=False,
    # Threads, because ONNX Runtime and OpenCV release the GIL and do not survive a fork.
    worker_pool="threads",
    worker_enable_remote_control=bool(settings.BROKER_URL),
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)
