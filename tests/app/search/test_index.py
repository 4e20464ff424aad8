import threading
import uuid

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from retrieval import index
from retrieval.index import cache, loading, rows, snapshots, stored
from retrieval.index.segments import Clustered, Flat
from retrieval.index.stored import StoredSpace
from retrieval.models import Collection, Feature, Image
from retrieval.services.catalogue import deletion
from retrieval.services.catalogue.filters import ImageFilter
from retrieval.services.search import choice
from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.encoders import DINOV2
from retrieval.vision.ranking.whitening import unit
from tests.app.helpers import bin_pictures, ids
from tests.processes import wait_until


def segment(ids, seed):
    matrix = np.random.default_rng(seed).normal(size=(len(ids), DINOV2.size)).astype(np.float32)
    ids = np.array(ids, np.int64)
    return Flat(ids, ids.astype(np.uint64) * 7, matrix / np.linalg.norm(matrix, axis=1, keepdims=True))


def restarted(collection):
    index.wait_for_rebuilds()
    cache._entries.clear()
    return index.get_space(Collection.objects.get(pk=collection.pk), DINOV2)


some_ids = st.sets(st.integers(1, 30)).map(sorted)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(some_ids, st.lists(st.tuples(some_ids, some_ids), max_size=4))
def test_any_run_of_changes_leaves_what_a_dictionary_would_hold(first, changes):
    base = segment(first, 0)
    space, truth = StoredSpace(DINOV2, 0, base), dict(zip(first, base.matrix, strict=True))
    for revision, (removed, written) in enumerate(changes, 1):
        fresh = segment(written, revision)
        space = space.with_changes(revision, np.union1d(removed, written).astype(np.int64), fresh)
        truth = {pk: row for pk, row in truth.items() if pk not in removed}
        truth |= zip(written, fresh.matrix, strict=True)
    matrix = np.array([truth[pk] for pk in sorted(truth)]).reshape(-1, DINOV2.size)
    for each in (space, space.rebuild()):
        assert each.ids.tolist() == sorted(truth) == (each.keys // 7).tolist()
        assert np.array_equal(each.vectors(each.ids[::-1]), matrix[::-1])
        assert np.array_equal(each.scan(lambda block: block[:, 0]), matrix[:, 0])


def test_statistics_are_carried_over_only_while_the_sample_stays_the_same():
    space = StoredSpace(DINOV2, 0, segment(range(10, 3000), 0))
    sample = space.statistics
    assert space.with_changes(1, np.array([2999, 4000]), segment([4000], 1)).statistics is sample
    assert space.with_changes(1, np.array([5]), segment([5], 1)).statistics.ids[0] == 5
    assert space.with_changes(1, np.array([10]), segment([], 1)).statistics.ids[0] == 11


def test_a_large_space_is_clustered_and_still_filters_changes_and_saves(monkeypatch, empty):
    monkeypatch.setattr(stored, "CLUSTER_FROM", 1000)
    flat = segment(range(1, 3001), 0)
    snapshots.save(empty, StoredSpace(DINOV2, 0, flat).rebuild())
    space = snapshots.read(empty, DINOV2)
    assert isinstance(space.base, Clustered)
    assert np.allclose(space.vectors(flat.ids), flat.matrix, atol=2e-4)
    query = flat.matrix[41]
    assert space.nearest(query, 5, None)[0] == 42
    space = space.with_changes(1, np.array([42, 5000]), Flat(np.array([5000]), flat.keys[:1], query[None]))
    assert space.nearest(query, 5, None)[0] == 5000
    allowed = flat.ids[41::100]
    assert sorted(space.nearest(query, 400, allowed[1:])) == allowed[1:].tolist()
    assert 42 not in space.nearest(query, 400, None)


@pytest.mark.parametrize(("crowd", "spread"), [(2000, 0.25), (6000, 0.25), (6000, 0.1)])
def test_a_clustered_space_finds_the_best_in_a_crowd_of_look_alikes(crowd, spread):
    flat = segment(range(12_000), 0)
    flat.matrix[:crowd] = unit(flat.matrix[-1] + spread * flat.matrix[:crowd])
    clustered = Clustered.build(flat.ids, flat.keys, flat.take)
    flat.matrix[:] = clustered.take(flat.ids)  # Here even half precision changes the order.
    for query in flat.matrix[:10]:
        exact, found = (each.nearest(query, 101, None)[1] for each in (flat, clustered))
        assert found[0] == exact[0]
        assert np.isin(exact, found).mean() >= 0.95


def test_a_wide_filter_on_a_clustered_space_lets_no_other_picture_through():
    flat = segment(range(10_000), 0)
    space = StoredSpace(DINOV2, 0, Clustered.build(flat.ids, flat.keys, flat.take))
    even = flat.ids[::2]
    exact, found = (each.nearest(flat.matrix[1], 50, even) for each in (StoredSpace(DINOV2, 0, flat), space))
    assert not (found % 2).any()
    assert np.isin(exact, found).mean() >= 0.95
    assert not len(space.nearest(flat.matrix[1], 50, even[:0]))


def test_a_new_process_starts_from_the_snapshot_and_catches_up(album):
    index.get_space(album, DINOV2)
    index.wait_for_rebuilds()
    bin_pictures(album, ids(album, "cat"))
    space = restarted(album)
    assert (len(space.base.ids), len(space.ids)) == (12, 8)


def test_pictures_deleted_for_good_leave_the_index_of_a_process_that_never_saw_them_binned(album):
    index.get_space(album, DINOV2)
    deletion.purge(album, album.images.filter(name__startswith="cat"))
    assert index.get_space(album, DINOV2).ids.tolist() == sorted(ids(album))


@pytest.mark.parametrize("damage", ["deleted", "cut", "flipped"])
def test_a_damaged_snapshot_is_rebuilt(album, damage):
    before = index.get_space(album, DINOV2)
    index.wait_for_rebuilds()
    path = snapshots.path(album, DINOV2)
    data = path.read_bytes()
    path.unlink()
    if damage != "deleted":
        path.write_bytes(data[:5000] + (b"" if damage == "cut" else b"\xff\x00\xff" + data[5003:]))
    assert np.array_equal(restarted(album).vectors(before.ids), before.vectors(before.ids))
    index.wait_for_rebuilds()
    assert len(snapshots.read(album, DINOV2).ids) == 12


@pytest.fixture
def slow_index(album, monkeypatch):
    """Every index counts as large, and loads only when the event is set. Its vectors are read beforehand."""
    loaded = {name: rows.load(album, each, album.revision) for name, each in DESCRIPTORS.items()}
    go = threading.Event()

    def load(known, collection, descriptor, progress):
        progress(0.5)
        assert go.wait(60)
        return loaded[descriptor.name]

    monkeypatch.setattr(loading, "AT_ONCE", 5)
    monkeypatch.setattr(cache, "_update", load)
    return go


def test_a_page_shows_progress_while_a_large_index_loads_and_the_api_waits(album, viewer, api, slow_index):
    query = f"?like={ids(album)[0]}&method=hu"
    for page in ("search/", "compare/", f"search/why/{ids(album)[1]}/"):
        waiting = viewer.get(f"/c/album/{page}{query}")
        assert (waiting.status_code, waiting["Refresh"]) == (202, "1")
    wait_until(lambda: 'value="50"' in viewer.get(f"/c/album/search/{query}").text, "the progress")
    assert "<html" not in viewer.get(f"/c/album/{page}{query}", headers={"HX-Request": "true"}).text
    slow_index.set()
    wait_until(lambda: viewer.get(f"/c/album/search/{query}").status_code == 200, "the results")
    answer = api.post("/api/v1/collections/album/search", {"image_id": ids(album)[0], "method": "haar"})
    assert len(answer.json()["results"]) == 11


def test_a_page_tells_why_an_index_could_not_be_loaded(album, viewer, slow_index, monkeypatch):
    def fail(*arguments):
        raise OSError("The disk is gone.")

    monkeypatch.setattr(cache, "_update", fail)
    monkeypatch.setattr(threading, "excepthook", lambda raised: None)
    url = f"/c/album/search/?like={ids(album)[0]}"
    wait_until(lambda: viewer.get(url).status_code == 503, "the error")


def test_a_scan_in_many_blocks_keeps_the_order(monkeypatch):
    monkeypatch.setattr(stored, "BLOCK_ROWS", 7)
    flat = segment(range(1, 100), 0)
    assert np.array_equal(StoredSpace(DINOV2, 0, flat).scan(lambda block: block[:, 0]), flat.matrix[:, 0])


def test_vectors_of_another_version_and_unsound_ones_are_left_out(album):
    old, short, infinite = Image.objects.order_by("id")[:3]
    features = Feature.objects.filter(descriptor="dinov2")
    features.filter(image=old).update(version=0)
    features.filter(image=short).update(vector=b"1234")
    features.filter(image=infinite).update(vector=Feature.pack([np.nan] * DINOV2.size))
    assert index.get_space(album, DINOV2).ids.tolist() == sorted(ids(album))[3:]


def in_memory(collection):
    return {name for (uid, name, _), entry in cache._entries.items() if uid == collection.uid and entry.space}


def test_choosing_a_method_loads_no_index(album):
    assert "dinov2" in choice.choose_method(album).weights
    assert not in_memory(album)


def test_a_filter_answers_for_candidates_as_its_list_does(album):
    bin_pictures(album, ids(album, "cat/1"))
    only = rows.make_filter(ImageFilter(name="cat").images(album))
    candidates = np.array([10**9, *Image.objects.order_by("-id").values_list("id", flat=True)])
    assert candidates[only.allows(candidates)][::-1].tolist() == only.list_ids().tolist()
    assert only.list_ids().tolist() == sorted(ids(album, "cat"))[1:]


def test_over_its_bound_the_cache_drops_the_least_recently_used_but_none_in_use(album, settings, monkeypatch):
    index.get_spaces(album, ["hu", "glcm", "haar", "dinov2"])
    size = sum(space.nbytes for space in index.get_spaces(album, ["dinov2", "glcm"]).values())
    index.wait_for_rebuilds()
    settings.INDEX_CACHE_BYTES = size
    index.prune_cache()
    assert len(in_memory(album)) == 4  # A page may be about to come back for them.

    monkeypatch.setattr(cache, "GRACE_SECONDS", 0)
    running = index.get_spaces(album, ["hu"])
    index.get_spaces(album, ["dinov2", "glcm"])
    index.prune_cache()
    assert in_memory(album) == {"dinov2", "glcm", "hu"}
    del running
    index.prune_cache()
    assert in_memory(album) == {"dinov2", "glcm"}

    settings.INDEX_CACHE_BYTES = 1
    assert len(index.get_spaces(album, ["haar", "form", "glcm"])["haar"].ids) == 12
    assert in_memory(album) == {"haar", "form", "glcm"}


def test_a_collection_that_another_process_deleted_leaves_memory_and_disk(album, data_folder):
    index.get_space(album, DINOV2)
    index.wait_for_rebuilds()
    (data_folder / "indexes" / uuid.uuid4().hex).mkdir()
    (data_folder / "indexes" / "notes").mkdir()
    index.prune_cache()
    assert {folder.name for folder in (data_folder / "indexes").iterdir()} == {album.uid.hex, "notes"}
    Collection.objects.filter(pk=album.pk).delete()
    index.prune_cache()
    assert not in_memory(album)
    assert not snapshots.path(album, DINOV2).parent.exists()
