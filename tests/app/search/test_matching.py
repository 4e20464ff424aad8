"""Confirmed matches, from stored keypoints to the API and the pages."""

import re
from functools import cache

import cv2
import numpy as np
import pytest

from retrieval import index
from retrieval.index import cache as index_cache
from retrieval.index import rows, snapshots
from retrieval.models import Feature, Setting
from retrieval.services import search
from retrieval.services.features import feature_counts, upgrades
from retrieval.services.search import examples
from retrieval.services.search.options import SearchOptions
from retrieval.services.verification import verify
from retrieval.services.verification.findings import Kind
from retrieval.vision import decoding, keypoints, matching
from retrieval.vision.features import KEYPOINTS
from retrieval.vision.picture import Picture, resize
from tests.app.evaluations import evaluate
from tests.app.helpers import add, bin_pictures, extract_all, ids, restore_pictures, upload
from tests.pictures import photograph


@cache
def painting(seed, width=300, height=240):
    """Overlapping discs and bars, which no other seed shares."""
    chance, pixels = np.random.default_rng(seed), np.full((height, width, 3), 128, np.uint8)
    for _ in range(width * height // 250):
        start, colour = chance.integers((width, height)), chance.integers(256, size=3).tolist()
        end = start + chance.integers(-20, 20, 2)
        cv2.line(pixels, start.tolist(), end.tolist(), colour, int(chance.integers(3, 14)), cv2.LINE_AA)
    return pixels


def wall(*seeds):
    """600 by 400, with the first painting from (30, 100) to (270, 292), and the second 300 to its right."""
    pixels = np.full((400, 600, 3), 200, np.uint8)
    for place, seed in enumerate(seeds):
        pixels[100:292, 30 + 300 * place : 270 + 300 * place] = resize(painting(seed), 240, 192)
    return pixels


def jpeg(pixels):
    return decoding.encode_jpeg(Picture(pixels))


def query(pixels):
    return upload("query.jpg", jpeg(pixels))


@pytest.fixture
def museum(album):
    add(album, {"one": jpeg(painting(1)), "two": jpeg(painting(2)), "wall": jpeg(wall(3, 1))})
    extract_all()
    album.refresh_from_db()
    return album


def found(api, **body):
    answer = api.post("/api/v1/collections/album/search", body)
    assert answer.status_code == 200, answer.text
    return answer.json()["results"]


def confirmed(api, **body):
    return [result["name"] for result in found(api, confirmed=True, **body)]


def test_confirmed_matches_come_first_and_say_where_they_are(museum, api):
    for method in ("auto", "classic", "keypoints"):
        results = found(api, image_id=ids(museum, "one")[0], method=method)
        assert [each["name"] for each in results if "match" in each] == [results[0]["name"]] == ["wall"]
        scores = [each["score"] for each in results]
        assert scores == sorted(scores, reverse=True)
        assert (len(scores), scores[0] > 0.9 >= scores[1]) == (14, True)
        outline = np.array(results[0]["match"]["outline"]) * (600, 400)
        assert np.allclose([outline.min(axis=0), outline.max(axis=0)], [[330, 100], [570, 292]], atol=30)
        assert results[0]["match"]["points"] >= 8
        pages = [found(api, image_id=ids(museum, "one")[0], method=method, k=1, offset=n) for n in (0, 1, 2)]
        assert [page[0] for page in pages] == results[:3]
    assert found(api, image_id=ids(museum, "one")[0], min_score=0.901) == results[:1]
    for unmatched in ({"method": "dinov2"}, {"colour": 100}, {"palette": "ff0000"}):
        assert not any("match" in each for each in found(api, image_id=ids(museum, "one")[0], **unmatched))
        assert confirmed(api, image_id=ids(museum, "one")[0], **unmatched) == ["wall"]


def test_boxes_examples_and_filters_decide_what_is_confirmed(museum, api):
    one, two, hung = (ids(museum, name)[0] for name in ("one", "two", "wall"))
    assert sorted(confirmed(api, file=query(wall(1, 2)))) == ["one", "two", "wall"]
    assert confirmed(api, file=query(wall(2, 1)), box="0,0,0.5,1") == ["two"]
    assert confirmed(api, file=query(wall(2, 1)), name="tw") == ["two"]
    assert confirmed(api, image_id=hung, box="0.5,0.2,1,0.8") == ["wall", "one"]
    assert confirmed(api, image_id=two, like_id=one) == ["wall"]
    assert confirmed(api, file=query(wall(2, 1)), unlike=query(painting(1)[5:]))[0] == "two"
    assert "one" not in confirmed(api, file=query(wall(2, 1)), unlike=query(painting(1)[5:]))
    assert confirmed(api, file=query(painting(9))) == []
    refused = api.post("/api/v1/collections/album/search", {"palette": "ff0000", "confirmed": True})
    assert (refused.status_code, "example picture" in refused.text) == (400, True)


def test_the_same_file_is_confirmed_even_without_keypoints(album, api):
    plain = np.full((50, 50, 3), 90, np.uint8)
    add(album, {"plain": jpeg(plain)})
    extract_all()
    [result] = found(api, file=query(plain), confirmed=True)
    assert (result["score"], result["match"]) == (
        1,
        {"outline": [[0, 0], [1, 0], [1, 1], [0, 1]], "points": 0},
    )


def test_matching_goes_deeper_while_it_finds_matches(album, api, monkeypatch):
    monkeypatch.setattr(matching, "VOTE_DEPTHS", (2, 4, 8))
    monkeypatch.setattr(matching, "SIMILAR_CANDIDATES", 1)
    add(album, {f"crop{n}": jpeg(painting(1)[8 * n :]) for n in range(1, 6)})
    extract_all()
    assert len(confirmed(api, file=query(painting(1)))) == 5


def test_the_page_marks_matches_draws_why_and_says_no(museum, viewer):
    one, two, hung = (ids(museum, name)[0] for name in ("one", "two", "wall"))
    page = viewer.get(f"/c/album/search/?like={one}").text
    assert (page.count("<polygon"), "1 confirmed" in page) == (1, True)
    why = viewer.get(f"/c/album/search/why/{hung}/?like={two}&like={one}").text
    assert re.findall(r'<image href="[^"]*([0-9a-f]{64})', why) == [
        museum.images.get(pk=pk).sha256 for pk in (one, hung)
    ]
    assert re.search(r"\d+ points match", why)
    assert "points match" not in viewer.get(f"/c/album/search/why/{two}/?like={one}&method=keypoints").text
    assert "No confirmed match" in viewer.get(f"/c/album/search/?like={two}&confirmed=on").text


def test_pictures_from_before_keypoints_are_searchable_while_they_catch_up(museum, api):
    Feature.objects.filter(descriptor=KEYPOINTS.name).delete()
    Setting.objects.filter(name="descriptors").delete()
    upgrades.mark_outdated_due()
    assert feature_counts.count_features(museum).descriptors[-1].pending == 15
    assert len(found(api, image_id=ids(museum, "one")[0])) == 14
    assert confirmed(api, image_id=ids(museum, "one")[0]) == []
    extract_all()
    assert confirmed(api, image_id=ids(museum, "one")[0]) == ["wall"]


def test_the_index_follows_changes_and_votes_alike_when_merged_or_saved(album):
    probe = keypoints.extract(decoding.decode(photograph("cat", 9)))
    index.get_keypoint_space(album)
    index.wait_for_rebuilds()
    for change, name in ((bin_pictures, "cat"), (restore_pictures, "cat/3"), (restore_pictures, "cat/1")):
        change(album, ids(album, name))
        album.refresh_from_db()
        space = index.get_keypoint_space(album)
    assert (len(space.ids), len(space.recent.ids)) == (10, 2)
    snapshots.save(album, space.rebuild())
    index_cache._entries.clear()
    expected = rows.load(album, KEYPOINTS, album.revision)
    for each in (space, index.get_keypoint_space(album)):
        assert (each.ids.tolist(), each.keys.tolist()) == (expected.ids.tolist(), expected.keys.tolist())
        assert dict(zip(*each.vote(probe), strict=True)) == pytest.approx(
            dict(zip(*expected.vote(probe), strict=True))
        )


def test_an_index_that_outgrows_its_memory_keeps_fewer_points(album, monkeypatch):
    space = rows.load(album, KEYPOINTS, album.revision)
    monkeypatch.setattr(keypoints, "points_to_index", lambda pictures: 64)
    smaller = rows.rebuild(space, album)
    assert (smaller.ids.tolist(), smaller.nbytes < space.nbytes) == (space.ids.tolist(), True)


def test_verify_finds_and_repairs_damaged_keypoints(album):
    index.get_keypoint_space(album)
    index.wait_for_rebuilds()
    features = Feature.objects.filter(descriptor=KEYPOINTS.name).order_by("image")
    right = [bytes(each.vector) for each in features]
    features.filter(image=features[0].image).update(vector=right[0][:-1])
    features.filter(image=features[1].image).update(vector=right[2])
    like = [examples.from_image(features[3].image)]
    assert len(search.run_search(search.Search(album, SearchOptions(), like)).hits) == 11
    assert {finding.kind for finding in verify.check(repair=True)} == {Kind.BAD_VECTOR, Kind.WRONG_INDEX}
    extract_all()
    assert [bytes(each.vector) for each in features.all()] == right
    assert verify.check() == []


def test_an_evaluation_ranks_confirmed_matches_first(empty, dinov2):
    for seed in (1, 2, 3):
        add(empty, {f"{seed}/alone": jpeg(painting(seed)), f"{seed}/hung": jpeg(wall(seed))})
    add(empty, {"unlabelled": jpeg(painting(1)[9:])})
    extract_all()
    empty.refresh_from_db()
    report = evaluate(empty, ("classic", "keypoints", "hsv-histogram"))
    assert [method["scores"][0] == 1 for method in report.methods] == [True, True, False]
