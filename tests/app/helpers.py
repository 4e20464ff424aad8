from django.core.files.uploadedfile import SimpleUploadedFile

from retrieval.services import extraction, ingest, job_kinds, jobs
from tests import pictures


def extract_all():
    """Does what a worker would."""
    while extraction.extract_next():
        pass


def run_jobs():
    while jobs.run_next(job_kinds.HANDLERS):
        pass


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
