from datetime import timedelta

import numpy as np
import pytest

from retrieval import index
from retrieval.index import snapshots
from retrieval.models import Feature
from retrieval.services.catalogue import deletion
from retrieval.services.verification import verify
from retrieval.storage import damage, originals
from retrieval.vision.descriptors import DESCRIPTORS
from tests import pictures
from tests.app.helpers import add, bin_pictures, extract_all, ids, run_jobs

HU = DESCRIPTORS["hu"]


def kinds(repair=False):
    return sorted(finding.kind for finding in verify.check(repair))


@pytest.fixture
def indexed(album):
    index.get_space(album, HU)
    index.wait_for_rebuilds()
    return album


def test_pending_work_loose_files_and_an_older_index_are_not_damage(indexed):
    add(indexed, {"new.png": pictures.noise(1)})
    bin_pictures(indexed, ids(indexed, "cat"))
    deletion.purge(indexed, indexed.images.filter(name="rocket/1.jpg"))
    assert kinds() == []


def test_missing_and_altered_originals_are_named_and_mended_by_adding_them_again(album, data_folder):
    gone, altered = (data_folder / originals.path(each.sha256) for each in album.images.order_by("name")[:2])
    gone.unlink()
    altered.write_bytes(b"rot")
    assert {finding.kind: finding.pictures for finding in verify.check(repair=True)} == {
        "missing-original": ["album: cat/1.jpg"],
        "altered-original": ["album: cat/2.jpg"],
    }
    assert [path.read_bytes() for path in (data_folder / "quarantine").iterdir()] == [b"rot"]
    add(album, pictures.album())
    assert kinds() == []


def test_an_orphan_is_moved_aside_and_not_deleted(data_folder):
    originals.write(originals.hash_content(b"stray"), b"stray")
    assert kinds() == kinds(repair=True) == ["orphaned-file"]
    assert kinds() == []
    assert [path.read_bytes() for path in (data_folder / "quarantine").iterdir()] == [b"stray"]


@pytest.mark.parametrize(
    ("vector", "kind"),
    [
        (b"short", "bad-vector"),
        (Feature.pack([np.nan] * HU.size), "bad-vector"),
        (Feature.pack([5] * HU.size), "wrong-index"),
        (None, "missing-feature"),
    ],
)
def test_a_wrong_feature_is_found_and_computed_again(indexed, vector, kind):
    feature = Feature.objects.filter(image__name="cat/1.jpg", descriptor="hu")
    right = bytes(feature.get().vector)
    feature.delete() if vector is None else feature.update(vector=vector)
    assert kinds() == kinds(repair=True) == [kind]
    extract_all()
    assert kinds() == []
    assert bytes(feature.get().vector) == right


def test_a_damaged_index_is_found_and_rebuilt_through_the_api(indexed, api):
    path = snapshots.path(indexed, HU)
    path.write_bytes(path.read_bytes()[:-40])
    for repair in (False, True):
        job = api.post("/api/v1/verify", {"repair": repair}, "application/json").json()
        run_jobs()
        result = api.get(f"/api/v1/verify/{job['id']}").json()["result"]
        assert (result["ok"], result["findings"][0]["kind"]) == (repair, "damaged-index")
    assert len(snapshots.read(indexed, HU).ids) == 12


def test_a_deletion_and_an_upload_in_the_middle_of_a_check_raise_no_alarm(album, monkeypatch):
    read = damage.read_verified

    def read_after_others(sha256):
        deletion.purge(album, album.images.filter(sha256=sha256))
        originals.delete_unreferenced()
        originals.mark_unreferenced(
            [uploading := originals.hash_content(sha256.encode())], timedelta(hours=1)
        )
        originals.write(uploading, sha256.encode())
        return read(sha256)

    monkeypatch.setattr(damage, "read_verified", read_after_others)
    assert kinds() == []
    assert not album.images.exists()
