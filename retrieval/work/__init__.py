"""Background work: computing pictures' features, and jobs.

The database says what is pending: a picture is `due`, a job is open. Celery carries it to the workers.

1. A service commits the work, and `queues` sends a task that names the pictures or the job.
2. `supervisor` keeps a Celery worker, a `process`, running for each queue.
3. The task (`tasks`) takes a lease (`leases`) on what is still pending of what it names, and does that.
   So a task that arrives twice does no harm, and the work of a worker that dies is free again soon.
4. A worker with room to spare and an empty queue sweeps the database, and sends again whatever is pending
   and not leased. So a task that is lost does no harm either.

Without Redis, each worker has a queue in its own memory, which only its sweep fills.
A command needs no worker: `foreground` calls the tasks' functions on the command's own threads.
"""
