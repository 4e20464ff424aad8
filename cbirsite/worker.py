"""`python -m cbirsite.worker QUEUE`: a worker process, as `cbir serve` and `cbir worker` start it."""

import sys

from . import celery  # noqa: F401  It sets Django up.

if __name__ == "__main__":
    from retrieval.work import process, queues

    process.run_worker(queues.Queue(sys.argv[1]))
