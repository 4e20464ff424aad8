"""Who may work on a picture, and who is blamed when a worker dies."""

from datetime import timedelta

import pytest
from django.db import OperationalError
from django.db.models import F
from django.utils import timezone

from retrieval.models import Feature, Image
from retrieval.services.catalogue import deletion
from retrieval.services.features import extraction, learned_models
from retrieval.storage import originals, renditions
from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.work import leases
from tests.app.helpers import add, bin_pictures, extract_all, restore_pictures, run_jobs
from tests.pictures import noise


@pytest.fixture(autouse=True)
def picture(empty, monkeypatch):
    """One that is due, for one quick descriptor."""
    monkeypatch.setattr(learned_models, "list_descriptors", lambda: [DESCRIPTORS["hu"]])
    add(empty, {"a.png": noise(1)})
    return Image.objects.get()


def extract_newest():
    return extraction.extract(*extraction.next_batches(1))


def run_out():
    Image.objects.update(leased_until=timezone.now() - timedelta(seconds=1))


def take_over():
    """As another process does with a lease that has run out."""
    end = timezone.now() + timedelta(hours=1)
    Image.objects.update(leased_until=end, attempts=F("attempts") + 1)
    return end


def state():
    return Image.objects.values_list("leased_until", "attempts").get()


def is_free():
    return leases.unleased(Image.objects.all()).exists()


def while_decoding(monkeypatch, action):
    decode = renditions.decode_original
    monkeypatch.setattr(renditions, "decode_original", lambda sha256: (action(), decode(sha256))[1])


def test_a_leased_row_is_nobody_elses_until_it_is_given_back(picture):
    with leases.acquire(Image.objects.all(), 5) as lease:
        assert lease.rows == [picture]
        assert (is_free(), state()[1]) == (False, 1)
    assert (is_free(), state()[1]) == (True, 0)


def test_a_lease_that_ran_out_unnoticed_stays_with_its_thread():
    with leases.acquire(Image.objects.all(), 1):
        run_out()
        with leases.acquire(Image.objects.all(), 1) as second:
            assert second.rows == []


def test_the_heartbeat_extends_a_lease_even_after_it_ran_out(monkeypatch):
    monkeypatch.setattr(leases, "TERM", timedelta(seconds=-1))
    with leases.acquire(Image.objects.all(), 1):
        assert is_free()
        monkeypatch.setattr(leases, "TERM", timedelta(hours=1))
        leases.renew()
        assert not is_free()


def test_a_lease_that_went_to_another_worker_is_neither_extended_nor_released():
    with leases.acquire(Image.objects.all(), 1):
        end = take_over()
        leases.renew()
    leases.renew()
    assert state() == (end, 2)


def test_a_worker_that_lost_its_lease_saves_nothing(monkeypatch):
    while_decoding(monkeypatch, take_over)
    assert extract_newest() == 1
    assert not Feature.objects.exists()
    assert Image.objects.values_list("due", "attempts").get() == (Image.DUE_NOW, 2)


def test_a_lease_that_ends_during_an_outage_is_given_back_after_it(monkeypatch):
    def away(*_):
        raise OperationalError

    with monkeypatch.context() as outage, leases.acquire(Image.objects.all(), 1):
        outage.setattr(leases.Lease, "_owned", away)
    assert state()[1] == 1
    leases.renew()
    assert (is_free(), state()[1]) == (True, 0)


def test_a_file_that_cannot_be_read_is_not_blamed_and_holds_up_no_other(empty, data_folder, monkeypatch):
    monkeypatch.setattr(leases, "RETRY_DELAY", timedelta(hours=1))
    add(empty, {"b.png": noise(2)})
    unreadable = data_folder / originals.path(originals.hash_content(noise(2)))
    unreadable.unlink()
    unreadable.mkdir()
    with pytest.raises(IsADirectoryError):
        extract_newest()
    extract_all()
    rows = Image.objects.live().order_by("name").values_list("due", "attempts")
    assert list(rows) == [("", 0), (Image.DUE_NOW, 0)]


def test_an_innocent_picture_outlasts_many_kills_of_its_worker():
    Image.objects.update(attempts=leases.MAX_ATTEMPTS - 1)
    extract_all()
    assert Image.objects.live().get().features.get().descriptor == "hu"


def test_a_picture_that_takes_the_worker_down_with_every_rehearsal_is_set_aside_in_the_end():
    Image.objects.update(attempts=leases.MAX_ATTEMPTS)
    extract_all()
    assert "8 times in a row" in Image.objects.get(status=Image.Status.FAILED).error


def test_a_picture_that_fails_in_the_bin_stays_there(empty, picture, data_folder):
    bin_pictures(empty, [picture.pk])
    (data_folder / originals.path(picture.sha256)).unlink()
    extract_all()
    assert Image.objects.get().status == Image.Status.BINNED
    restore_pictures(empty, [picture.pk])
    assert Image.objects.get().status == Image.Status.FAILED


def test_a_picture_that_is_described_in_the_bin_still_goes_when_that_is_emptied(empty, picture):
    bin_pictures(empty, [picture.pk])
    deletion.start_emptying_bin(empty)
    extract_all()
    run_jobs()
    assert not Image.objects.exists()


def test_a_picture_that_is_deleted_meanwhile_leaves_no_features(empty, monkeypatch):
    while_decoding(monkeypatch, lambda: deletion.purge(empty, empty.images.all()))
    assert extract_newest() == 1
    assert not Feature.objects.exists()
