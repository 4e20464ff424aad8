import unicodedata

from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from retrieval.models import Collection, Image
from retrieval.services.catalogue import categories, changes, collections, names
from retrieval.storage import originals
from tests.app.helpers import (
    add,
    bin_pictures,
    everything_on,
    ids,
    label_pictures,
    labels,
    run_jobs,
)
from tests.pictures import photograph

API = "/api/v1/collections/album"


def post(client, path, body):
    return client.post(path, body, content_type="application/json")


def undo_url(response):
    return next(iter(response.context["messages"])).extra_tags


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.sampled_from("aÉéßǅÅΩς İ\t中")))
def test_case_spacing_and_unicode_form_do_not_change_a_name(name):
    assert names.make_key(f" {unicodedata.normalize('NFD', name).lower()}\n") == names.make_key(name)
    assert names.make_key(names.clean(name)) == names.make_key(name)


def test_a_selection_is_labelled_and_undone_from_the_gallery(album, editor):
    before = labels(album)
    body = {"id": ids(album, "cat/1") + ids(album, "rocket/1"), "label": " COFFEE "}
    response = editor.post("/c/album/selection/", body, follow=True)
    assert labels(album) == before | {"cat/1.jpg": "coffee", "rocket/1.jpg": "coffee"}
    editor.post(undo_url(response))
    assert labels(album) == before


def test_undo_leaves_what_was_changed_again_since(album):
    change = label_pictures(album, ids(album, "cat"), "first")
    label_pictures(album, ids(album, "cat/1"), "second")
    changes.apply(album, changes.Undo(change_id=change.pk))
    assert [labels(album)[f"cat/{number}.jpg"] for number in (1, 2)] == ["second", "cat"]


def test_undo_survives_a_rename_and_brings_back_a_deleted_category(album):
    change = label_pictures(album, ids(album, "cat"), "hrose")
    changes.apply(album, changes.RenameCategory(category_id=categories.find(album, "hrose").pk, name="horse"))
    changes.apply(album, changes.DeleteCategories(ids=[categories.find(album, "cat").pk]))
    changes.apply(album, changes.Undo(change_id=change.pk))
    assert labels(album)["cat/1.jpg"] == "cat"


def test_a_mistyped_filter_selects_nothing(album, api):
    assert post(api, f"{API}/bin", {"filter": {"categories": ["cat"]}}).status_code == 422


def test_what_is_binned_after_the_bin_was_looked_at_is_not_deleted_with_it(album, administrator):
    bin_pictures(album, ids(album, "cat"))
    seen = administrator.get("/c/album/bin/").context["collection"].revision
    bin_pictures(album, ids(album, "rocket"))
    administrator.post("/c/album/bin/empty/", {"seen": seen})
    run_jobs()
    assert (len(ids(album, "cat")), len(ids(album, "rocket"))) == (0, 4)


def test_five_thousand_are_labelled_by_filter_and_by_id(empty, editor, api):
    shared = {"collection": empty, "size": 1, "width": 1, "height": 1, "added_at": timezone.now()}
    Image.objects.bulk_create(
        Image(name=f"{'ab'[n % 2]}{n}", sha256="0" * 64, **shared) for n in range(10_000)
    )
    editor.post("/c/empty/selection/?name=a", everything_on(editor, "/c/empty/?name=a") | {"label": "even"})
    run_jobs()
    post(api, "/api/v1/collections/empty/labels", {"ids": ids(empty, "b"), "category": "odd"})
    assert [(each.name, each.images) for each in categories.list_sizes(empty)] == [
        ("even", 5000),
        ("odd", 5000),
    ]


def test_pictures_of_another_collection_are_not_touched(album, empty, api):
    assert (
        post(api, "/api/v1/collections/empty/labels", {"ids": ids(album), "category": "x"}).json()["count"]
        == 0
    )
    assert post(api, "/api/v1/collections/empty/bin", {"ids": ids(album)}).json()["moved"] == 0
    assert not empty.categories.exists()


def test_categories_are_renamed_merged_and_deleted(album, editor):
    cat, coffee, rocket = album.categories.all()
    editor.post(f"/c/album/categories/{cat.pk}/", {"name": "Café"})
    editor.post(
        f"/c/album/categories/{coffee.pk}/", {"name": unicodedata.normalize("NFD", "CAFÉ"), "confirmed": ""}
    )
    editor.post(f"/c/album/categories/{rocket.pk}/", {"delete": ""})
    assert list(labels(album).values()).count("Café") == 8
    assert set(labels(album).values()) == {"Café", None}


def test_binned_pictures_come_back_with_their_labels(album, editor):
    before = labels(album)
    editor.post("/c/album/selection/", {"id": ids(album, "rocket/1"), "action": "bin"}, follow=True)
    cats = everything_on(editor, "/c/album/?category=cat")
    response = editor.post("/c/album/selection/?category=cat", cats | {"action": "bin"}, follow=True)
    assert len(editor.get("/c/album/bin/").context["images"]) == 5
    editor.post(undo_url(response))
    assert before.keys() - labels(album).keys() == {"rocket/1.jpg"}
    editor.post("/c/album/bin/restore/", everything_on(editor, "/c/album/bin/"))
    assert labels(album) == before


def test_emptying_the_bin_deletes_only_files_that_nothing_else_uses(album, empty, api):
    add(empty, {"kept.jpg": photograph("cat", 1)})
    post(api, f"{API}/bin", {"filter": {"category": ["cat"]}})
    api.delete(f"{API}/bin")
    post(api, f"{API}/bin", {"ids": ids(album, "rocket/1")})
    run_jobs()
    originals.delete_unreferenced()
    assert [originals.exists(originals.hash_content(photograph("cat", number))) for number in (1, 2)] == [
        True,
        False,
    ]
    assert api.get(f"{API}/images?status=binned").json()["images"][0]["name"] == "rocket/1.jpg"


def test_a_collection_is_deleted_only_after_its_name_is_typed(album, administrator):
    assert administrator.post("/c/album/delete/", {"confirm": "no"}).status_code == 400
    administrator.post("/c/album/delete/", {"confirm": "album"})
    run_jobs()
    assert not Collection.objects.exists()


def test_collections_keep_their_slug_and_never_share_a_name(api):
    slugs = [
        post(api, "/api/v1/collections", {"name": name}).json()["slug"] for name in ("写真", "絵", "A b")
    ]
    assert slugs == ["collection", "collection-2", "a-b"]
    assert "already" in post(api, "/api/v1/collections", {"name": "a  B"}).json()["detail"]
    api.patch("/api/v1/collections/a-b", {"name": "Other"}, content_type="application/json")
    assert collections.find("a-b") == collections.find("OTHER")
