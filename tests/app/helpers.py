from django.core.files.uploadedfile import SimpleUploadedFile

from retrieval.services import ingest
from retrieval.services.catalogue import changes
from retrieval.services.features import extraction
from retrieval.work import jobs
from retrieval.work.queues import Queue
from tests import pictures


def extract_all():
    """Does what a worker would."""
    while batches := extraction.next_batches(1):
        extraction.extract(batches[0])


def run_jobs():
    while job := jobs.waiting(Queue.CHANGES).first() or jobs.waiting(Queue.JOBS).first():
        assert jobs.run(job.pk)


def add(collection, files, **labels):
    return ingest.add_files(collection, pictures.sources(files), ingest.Labels(**labels))


def upload(name, data):
    return SimpleUploadedFile(name, data)


def ids(collection, prefix=""):
    return list(
        collection.images.filter(name__startswith=prefix).order_by("name").values_list("id", flat=True)
    )


def labels(collection):
    return dict(collection.images.live().values_list("name", "category__name"))


def everything_on(client, address):
    """What a page's "all" box sends."""
    return {"all": client.get(address).context["seen"]}


def label_pictures(collection, ids, category):
    return changes.apply(collection, changes.Label(ids=list(ids), category=category))


def bin_pictures(collection, ids):
    return changes.apply(collection, changes.Bin(ids=list(ids)))


def restore_pictures(collection, ids):
    return changes.apply(collection, changes.Restore(ids=list(ids)))
