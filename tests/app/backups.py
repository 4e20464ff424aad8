import io

import pytest

from retrieval.models import Collection
from retrieval.services.backup import export, restore
from retrieval.services.catalogue import deletion
from retrieval.storage import originals
from tests.app.helpers import run_jobs

# An export reads through a connection of its own, which sees only what is committed.
committing = pytest.mark.django_db(transaction=True)


def exported(collection=None):
    return b"".join(export.stream(collection, export.Report()))


def restored(data, progress=lambda done, total: None, **options):
    return restore.from_file(io.BytesIO(data), progress, **options)


def lose_everything():
    for collection in Collection.objects.all():
        deletion.start_deleting(collection)
    run_jobs()
    originals.delete_unreferenced()
