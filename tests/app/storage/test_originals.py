"""An original is there for as long as an image refers to it, and no longer."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from retrieval.errors import NotFoundError
from retrieval.models import Image, LooseFile
from retrieval.services.catalogue import collections, deletion
from retrieval.storage import originals, renditions
from retrieval.storage.local import AtomicStorage
from tests.app.helpers import add
from tests.pictures import noise

DATA = noise(1)
SHA256 = originals.hash_content(DATA)


def purge(collection):
    deletion.purge(collection, collection.images.all())


def in_thread(pool, action):
    def run():
        try:
            return action()
        finally:
            connection.close()

    return pool.submit(run)


def test_a_file_goes_with_the_last_image_that_refers_to_it(empty, data_folder):
    other = collections.create("Other")
    add(empty, {"a.png": DATA})
    add(other, {"b.png": DATA})
    renditions.get(SHA256)
    purge(empty)
    originals.delete_unreferenced()
    assert originals.read(SHA256) == DATA
    purge(other)
    originals.delete_unreferenced()
    assert list(data_folder.rglob(SHA256)) == []
    assert not LooseFile.objects.exists()


def test_the_file_of_an_upload_that_never_finished_goes_when_its_time_is_up():
    originals.mark_unreferenced([SHA256], keep=timedelta(hours=1))
    originals.store(SHA256, DATA)
    originals.delete_unreferenced()
    assert originals.exists(SHA256)
    LooseFile.objects.update(keep_until=timezone.now())
    originals.delete_unreferenced()
    assert not originals.exists(SHA256)


def test_a_sweep_in_the_middle_of_an_upload_of_the_same_bytes_spares_them(empty, monkeypatch):
    add(empty, {"a.png": DATA})
    purge(empty)
    ensure = originals.store
    monkeypatch.setattr(originals, "store", lambda *file: (ensure(*file), originals.delete_unreferenced()))
    add(empty, {"a.png": DATA})
    assert originals.read(SHA256) == DATA


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("given_up", [False, True], ids=["slow", "landing after its timeout"])
def test_an_upload_waits_for_a_deletion_of_the_same_bytes(empty, monkeypatch, given_up):
    add(empty, {"a.png": DATA})
    purge(empty)
    deleting, delete_many = threading.Event(), AtomicStorage.delete_many

    def slowly(storage, names):
        deleting.set()
        time.sleep(0.3)
        delete_many(storage, names)

    def time_out(storage, names):
        deletions.append(pool.submit(slowly, storage, names))
        raise TimeoutError

    monkeypatch.setattr(AtomicStorage, "delete_many", time_out if given_up else slowly)
    monkeypatch.setattr(originals, "DELETION_SECONDS", 3)
    with ThreadPoolExecutor() as pool:
        deletions = []
        sweep = in_thread(pool, originals.delete_unreferenced)
        assert deleting.wait(60)
        add(empty, {"a.png": DATA})
    assert (sweep.exception() is not None, len(deletions)) == (given_up, given_up)
    assert originals.read(SHA256) == DATA


@pytest.mark.django_db(transaction=True)
def test_uploads_deletions_and_sweeps_of_the_same_bytes_race_without_loss():
    def churn(collection):
        for _ in range(25):
            add(collection, {"a.png": DATA})
            assert originals.read(SHA256) == DATA
            purge(collection)
            originals.delete_unreferenced()

    made = [collections.create(name) for name in "abc"]
    with ThreadPoolExecutor() as pool:
        for racer in [in_thread(pool, lambda each=each: churn(each)) for each in made]:
            racer.result()
    originals.delete_unreferenced()
    assert not originals.exists(SHA256)


def test_a_file_is_not_called_missing_by_a_process_that_looks_in_the_wrong_place(
    empty, settings, data_folder
):
    settings.S3_BUCKET = "pictures"
    add(empty, {"a.png": DATA})
    (data_folder / originals.path(SHA256)).unlink()
    with pytest.raises(NotFoundError):
        originals.read_original(SHA256)
    settings.S3_BUCKET = "other"
    with pytest.raises(OSError, match="in the bucket pictures, not in the bucket other"):
        originals.read_original(SHA256)
    with pytest.raises(OSError, match="in the bucket pictures"):
        add(empty, {"b.png": noise(2)})
    assert Image.objects.count() == 1


def test_originals_that_were_copied_to_another_storage_are_taken_up_there(empty, settings):
    add(empty, {"a.png": DATA})
    settings.S3_BUCKET = "pictures"
    assert len(add(empty, {"b.png": noise(2)}).added) == 1
