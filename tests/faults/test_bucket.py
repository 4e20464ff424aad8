"""Large files and deletions in a real bucket."""

import base64
import hashlib
import tracemalloc

import pytest
from django.core.files import File
from django.core.files.storage import default_storage

from retrieval.limits import MB
from retrieval.models import Job
from retrieval.outages import StorageAwayError
from retrieval.services.backup import restore_upload
from retrieval.storage import bucket
from tests.app.helpers import run_jobs
from tests.data import ROOT
from tests.faults.sites import Cable
from tests.servers import Seaweed


@pytest.fixture(scope="module")
def cable():
    with Seaweed() as seaweed, Cable(seaweed.port) as cable:
        yield cable


@pytest.fixture
def sent(cable, settings):
    """Makes the bucket the storage, and lists the requests that go to it."""
    options = {"access_key": Seaweed.KEY, "secret_key": Seaweed.SECRET, "region_name": Seaweed.REGION}
    options |= {"bucket_name": Seaweed.BUCKET, "endpoint_url": cable.url}
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "retrieval.storage.bucket.BucketStorage", "OPTIONS": options}
    }
    requests = []
    default_storage._client.meta.events.register("before-send", lambda request, **_: requests.append(request))
    yield requests
    default_storage._client.close()


def test_a_large_file_goes_in_parts_and_comes_back_without_being_held(sent, tmp_path):
    with (tmp_path / "large").open("w+b") as file:
        file.writelines(bytes([number]) * MB for number in range(60))
        tracemalloc.start()
        try:
            default_storage.save("large", File(file))
            with default_storage.open("large") as stored:
                assert all(stored.read(MB) == bytes([number]) * MB for number in range(60))
                stored.seek(-MB - 1, 2)
                assert stored.read() == b"\x3a" + b"\x3b" * MB
            assert tracemalloc.get_traced_memory()[1] < 30 * MB
        finally:
            tracemalloc.stop()
    assert sum("partNumber=" in request.url for request in sent) == 8


def test_a_deletion_carries_the_md5_of_its_list(sent):
    default_storage.delete("ping")
    [request] = sent
    assert base64.b64decode(request.headers["Content-MD5"]) == hashlib.md5(request.body).digest()
    assert not default_storage.exists("ping")


@pytest.mark.django_db
def test_an_outage_while_an_uploaded_backup_is_read_is_not_taken_for_damage(sent, cable, monkeypatch):
    def fetch_while_cut(*arguments):
        if arguments[-1] == 1:  # only whether it exists
            return fetch(*arguments)
        with cable.cut():
            return fetch(*arguments)

    monkeypatch.setattr(bucket, "WHOLE_BYTES", 100_000)
    with (ROOT / "tests/released/36b9bd6/backup.zip").open("rb") as file:
        job = restore_upload.start(File(file))
    fetch = bucket.BucketStorage._get_range
    with monkeypatch.context() as patch, pytest.raises(StorageAwayError):  # noqa: PT012
        patch.setattr(bucket.BucketStorage, "_get_range", fetch_while_cut)
        restore_upload.run(job, lambda done, total: None)
    assert Job.objects.get().is_open
    run_jobs()
    assert Job.objects.get().result["added"] == 7
    assert default_storage.listdir(restore_upload.FOLDER) == ([], [])
