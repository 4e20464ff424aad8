"""A viewer sees nothing of the bin, and nobody sees another user's query pictures."""

import gc
import tracemalloc

from retrieval import limits
from retrieval.services.catalogue import changes
from retrieval.services.search import examples
from retrieval.storage import originals
from tests.app.helpers import ids, upload
from tests.pictures import noise, photograph


def addresses(reference, sha256):
    searches = (f"/c/album/{page}?like={reference}" for page in ("search/", "search/results.csv", "compare/"))
    return [f"/thumbnails/{sha256}.jpg", f"/previews/{sha256}.jpg", *searches]


def statuses(client, wanted):
    responses = [client.get(address) for address in wanted]
    for response in responses:
        response.getvalue()  # closes a download's file
    return {response.status_code for response in responses}


def test_a_viewer_gets_nothing_of_a_binned_picture(album, viewer, editor):
    image, other = album.images.get(name="cat/1.jpg"), ids(album, "cat/2")[0]
    wanted = [
        *addresses(image.pk, image.sha256),
        *addresses(image.sha256, image.sha256),
        *(f"/images/{image.pk}/{rest}" for rest in ("", "original", "diamond.png")),
        *(f"/api/v1/images/{image.pk}{rest}" for rest in ("", "/original", "/thumbnail")),
        f"/c/album/search/why/{image.pk}/?like={other}",
    ]
    assert statuses(viewer, wanted) == {200}
    changes.apply(album, changes.Bin(ids=[image.pk]))
    assert (statuses(viewer, wanted), statuses(editor, wanted)) == ({404}, {200})
    assert viewer.get("/api/v1/collections/album/images?status=binned").status_code == 403
    assert viewer.post("/api/v1/collections/album/search", {"image_id": image.pk}).status_code == 404


def test_a_query_picture_is_its_uploaders_alone(album, viewer, administrator):
    data = photograph("cat", 7)
    viewer.post("/c/album/search/picture/", {"file": upload("mine.jpg", data)})
    wanted = addresses(originals.hash_content(data), originals.hash_content(data))
    assert (statuses(viewer, wanted), statuses(administrator, wanted)) == ({200}, {404})


def test_a_users_oldest_queries_make_room_for_new_ones(viewer, editor, monkeypatch):
    monkeypatch.setattr(limits, "KEPT_QUERIES", 2)
    examples.store_query(editor.user, upload("theirs.png", noise(9)))
    for seed in (1, 2, 1, 3, 3):
        examples.store_query(viewer.user, upload("mine.png", noise(seed)))
    originals.delete_unreferenced()
    assert [seed for seed in (1, 2, 3, 9) if originals.exists(originals.hash_content(noise(seed)))] == [
        1,
        3,
        9,
    ]


def test_an_example_does_not_hold_on_to_its_file():
    tracemalloc.start()
    example = examples.from_bytes("padded.jpg", photograph("cat", 1) + bytes(20_000_000))
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert (example.name, held < 10_000_000) == ("padded.jpg", True)


def test_a_viewer_has_a_link_to_the_labels(album, viewer):
    assert 'href="/c/album/labels.csv"' in viewer.get("/c/album/").text
