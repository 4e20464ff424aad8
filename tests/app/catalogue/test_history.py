"""A change touches what its user saw and chose, once, in order, and can be undone whole."""

import re

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from retrieval.errors import UserError
from retrieval.models import ChangeRecord, Image, Job
from retrieval.services.catalogue import categories, changes
from tests.app.helpers import add, everything_on, ids, labels, run_jobs, upload
from tests.pictures import noise

API = "/api/v1/collections/album"
GALLERY = {"Referer": "/c/album/"}


def state(collection):
    images = set(collection.images.values_list("id", "status", "category", "category__name"))
    return images, set(collection.categories.values_list("id", "name"))


def told(response):
    return [(str(message), message.extra_tags) for message in response.context["messages"]]


def post(client, path, body=None):
    return client.post(path, body, content_type="application/json")


@pytest.mark.parametrize("form", [{"label": "pet"}, {"action": "bin"}])
@pytest.mark.parametrize("at_once", [1, 100])
def test_a_double_click_makes_one_change_and_keeps_its_undo(album, editor, monkeypatch, form, at_once):
    monkeypatch.setattr(changes.ordering, "AT_ONCE", at_once)
    before, body = state(album), everything_on(editor, "/c/album/?category=cat") | form
    for _ in range(2):
        editor.cookies.pop("messages", None)  # A browser drops the first answer.
        answer = editor.post("/c/album/selection/?category=cat", body, headers=GALLERY)
    run_jobs()
    [(message, undo)] = told(editor.get(answer.url, follow=True))
    assert ("4 pictures" in message, album.changes.count()) == (True, 1)
    editor.post(undo)
    run_jobs()
    assert state(album) == before


def test_the_same_request_after_another_is_no_double_click(album, editor):
    for name in ("a", "b", "a"):
        editor.post("/c/album/selection/", {"id": ids(album, "cat/1"), "label": name})
    assert labels(album)["cat/1.jpg"] == "a"


def test_all_leaves_out_what_was_uploaded_after_the_page_was_shown(album, editor):
    seen = everything_on(editor, "/c/album/")
    add(album, {"new.png": noise(1)})
    editor.post("/c/album/selection/", seen | {"action": "bin"})
    assert list(labels(album)) == ["new.png"]


def test_all_is_refused_once_other_pictures_have_taken_the_places_of_those_seen(album, editor):
    seen = everything_on(editor, "/c/album/?category=rocket")
    swapped = {ids(album, "rocket/1")[0]: "cat", ids(album, "cat/1")[0]: "rocket"}
    changes.apply(album, changes.LabelEach(categories=swapped))
    answer = editor.post("/c/album/selection/?category=rocket", seen | {"action": "bin"})
    assert (answer.status_code, len(labels(album))) == (400, 12)


def test_the_admins_select_all_leaves_out_later_uploads_too(album, administrator):
    seen = administrator.get("/admin/retrieval/image/").context["action_form"].initial["seen"]
    add(album, {"new.png": noise(1)})
    body = {"action": "to_bin", "select_across": "1", "index": "0", "_selected_action": ids(album)[:1]}
    answer = administrator.post("/admin/retrieval/image/", body | {"seen": seen}, follow=True)
    assert list(labels(album)) == ["new.png"]
    administrator.post(re.search('action="([^"]*/undo/[^"]*)"', answer.text)[1])
    assert len(labels(album)) == 13


def undo_addresses(response):
    return set(re.findall('action="([^"]*/undo/[^"]*)"', response.text))


@pytest.mark.parametrize("everything", ["0", "1"])
@pytest.mark.parametrize("query", ["", "?status__exact=0"])
def test_an_admin_action_sent_twice_keeps_every_undo(album, empty, administrator, query, everything):
    add(empty, {"new.png": noise(1)})
    address, before = f"/admin/retrieval/image/{query}", (state(album), state(empty))
    body = {"action": "to_bin", "select_across": everything, "_selected_action": ids(album) + ids(empty)}
    body["seen"] = administrator.get(address).context["action_form"].initial["seen"]
    first, second = (
        administrator.post(address, body, follow=True, headers={"Referer": address}) for _ in "12"
    )
    assert (ChangeRecord.objects.count(), undo_addresses(second)) == (2, undo_addresses(first))
    for undo in undo_addresses(second):
        administrator.post(undo)
    assert (state(album), state(empty)) == before


def test_categories_that_the_admin_deletes_together_come_back_together(album, administrator):
    before, chosen = state(album), list(album.categories.values_list("id", flat=True))
    body = {"action": "delete_selected", "post": "yes", "_selected_action": chosen}
    [undo] = undo_addresses(administrator.post("/admin/retrieval/category/", body, follow=True))
    assert not album.categories.exists()
    administrator.post(undo)
    assert state(album) == before


def test_a_cancelled_change_cannot_come_back_over_a_later_one(album, editor, api, monkeypatch):
    monkeypatch.setattr(changes.ordering, "AT_ONCE", 1)
    editor.post("/c/album/selection/", {"id": ids(album), "label": "earlier"})
    job = f"/api/v1/jobs/{Job.objects.get().pk}"
    api.post(f"{job}/cancel")
    post(api, f"{API}/labels", {"ids": ids(album), "category": "later"})
    assert api.post(f"{job}/retry").status_code == 400
    run_jobs()
    assert set(labels(album).values()) == {"later"}


@pytest.mark.parametrize(
    ("address", "page"),
    [("/c/album/selection/", "/c/album/?category=cat&page=1"), ("/admin/verify/", "/admin/")],
)
def test_a_form_sent_after_the_sign_in_expired_leads_back_to_its_page(album, administrator, address, page):
    administrator.logout()
    asked = administrator.post(
        address, {"id": ids(album), "action": "bin"}, follow=True, headers={"Referer": page}
    )
    assert "Nothing was changed" in asked.text
    body = {"username": "administrator", "password": "a long password", "next": asked.context["next"]}
    assert (administrator.post("/sign-in/", body).url, len(labels(album))) == (page, 12)


def test_saving_an_admin_form_as_it_was_shown_changes_nothing(album, administrator):
    [pk] = ids(album, "cat/1")
    revision = changes.apply(album, changes.Label(ids=[pk], category="later")).collection.revision
    administrator.post(f"/admin/retrieval/image/{pk}/change/", {"label": "cat", "initial-label": "cat"})
    album.refresh_from_db()
    assert (labels(album)["cat/1.jpg"], album.revision) == ("later", revision)


def test_a_queued_change_never_overwrites_a_later_one(album, editor, api, monkeypatch):
    monkeypatch.setattr(changes.ordering, "AT_ONCE", 1)
    editor.post("/c/album/selection/", {"id": ids(album), "label": "earlier"})
    assert Job.objects.get().is_open
    post(api, f"{API}/labels", {"filter": {"category": ["earlier"], "name": "cat/1"}, "category": "later"})
    editor.post(f"/c/album/categories/{categories.find(album, 'earlier').pk}/", {"delete": ""})
    add(album, {"earlier/new.png": noise(1)})
    run_jobs()
    kept = {name: label for name, label in labels(album).items() if label}
    assert kept == {"cat/1.jpg": "later", "earlier/new.png": "earlier"}


def test_a_collection_that_is_being_deleted_acknowledges_no_upload(album, empty, api):
    api.delete(API)
    answer = api.post(f"{API}/images", {"files": upload("new.png", noise(1))})
    assert (answer.status_code, "being deleted" in answer.json()["detail"]) == (400, True)
    add(empty, {"new.png": noise(1)})
    run_jobs()
    assert list(Image.objects.values_list("collection", flat=True)) == [empty.pk]


def test_a_picture_that_was_relabelled_meanwhile_is_left_alone(album):
    first, second = ids(album, "cat")[:2]
    expected = dict.fromkeys((first, second), categories.find(album, "cat").pk)
    changes.apply(album, changes.Label(ids=[first], category="theirs"))
    changes.apply(album, changes.LabelEach(categories={first: "mine", second: "mine"}, expected=expected))
    assert [labels(album)[f"cat/{number}.jpg"] for number in (1, 2)] == ["theirs", "mine"]


def test_undo_is_still_offered_on_later_pages_and_walks_back(album, editor):
    before = state(album)
    editor.post("/c/album/selection/", {"id": ids(album, "cat"), "label": "pet"}, follow=True)
    editor.post("/c/album/selection/", {"id": ids(album, "rocket"), "action": "bin"}, follow=True)
    assert editor.get("/c/album/changes/").text.count("/undo/") == 2
    for _ in range(2):
        editor.post(re.search('action="([^"]*/undo/[^"]*)"', editor.get("/c/album/").text)[1], follow=True)
    assert state(album) == before
    assert "/undo/" not in editor.get("/c/album/").text


def test_an_imports_report_and_undo_outlive_a_reload(album, editor):
    before = state(album)
    report = editor.post("/c/album/labels/", {"file": upload("a.csv", b"name,category\ncat/1.jpg,new")}).url
    editor.get(report)
    editor.post(re.search('action="([^"]*/undo/[^"]*)"', editor.get(report).text)[1])
    assert state(album) == before


def test_the_api_lists_and_undoes_binning_once(album, api):
    change = post(api, f"{API}/bin", {"ids": ids(album, "cat")}).json()["id"]
    assert [post(api, f"{API}/labels/{change}/undo").status_code for _ in range(2)] == [200, 404]
    listed = [(each["state"], each["count"], each["user"]) for each in api.get(f"{API}/changes").json()]
    assert (listed, len(labels(album))) == ([("made", 4, "admin"), ("undone", 4, "admin")], 12)


def test_merging_asks_first(album, editor):
    address = f"/c/album/categories/{categories.find(album, 'cat').pk}/"
    assert "Merge “cat” into “coffee”?" in editor.post(address, {"name": "Coffee"}).text
    assert album.categories.count() == 3
    editor.post(address, {"name": "Coffee", "confirmed": ""})
    assert list(labels(album).values()).count("coffee") == 8


def test_the_admin_asks_before_emptying_the_bin_and_deletes_what_it_counted(album, administrator):
    changes.apply(album, changes.Bin(ids=ids(album, "cat")))
    body = {"action": "empty_bin", "_selected_action": album.pk}
    asked = administrator.post("/admin/retrieval/collection/", body)
    assert ("Delete 4 pictures for good?" in asked.text, Job.objects.exists()) == (True, False)
    changes.apply(album, changes.Bin(ids=ids(album, "rocket")))
    administrator.post("/admin/retrieval/collection/", body | {"confirmed": asked.context["seen"]})
    run_jobs()
    assert (len(ids(album, "cat")), len(ids(album, "rocket"))) == (0, 4)


def test_adding_a_category_that_exists_says_so(album, administrator):
    for address in ("/c/album/categories/", "/admin/retrieval/category/add/"):
        answer = administrator.post(address, {"name": "CAT", "collection": album.pk})
        assert (answer.status_code, "already a category “cat”" in answer.text) == (400, True)


NAMES = st.sampled_from(["cat", "Cat", "coffee", "new", "other"])
PLACES = st.lists(st.integers(0, 11), max_size=6)
STEPS = st.tuples(
    st.sampled_from(["label", "unlabel", "bin", "restore", "create", "rename", "delete"]), PLACES, NAMES
)


def change_for(collection, verb, places, name):
    chosen = [ids(collection)[place] for place in places]
    known = list(collection.categories.values_list("id", flat=True)) or [0]
    category = known[sum(places) % len(known)]
    return {
        "label": changes.Label(ids=chosen, category=name),
        "unlabel": changes.Label(ids=chosen, category=""),
        "bin": changes.Bin(ids=chosen),
        "restore": changes.Restore(ids=chosen),
        "create": changes.CreateCategory(name=name),
        "rename": changes.RenameCategory(category_id=category, name=name),
        "delete": changes.DeleteCategories(ids=[category, known[0]]),
    }[verb]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=st.lists(STEPS, max_size=8))
def test_undoing_any_changes_in_reverse_passes_through_every_earlier_state(album, steps):
    with transaction.atomic():
        past = []
        for step in steps:
            before = state(album)
            try:
                past.append((changes.apply(album, change_for(album, *step)), before))
            except UserError:
                assert state(album) == before
        for record, before in reversed(past):
            assert (record.state == ChangeRecord.State.EMPTY) == (state(album) == before)
            changes.apply(album, changes.Undo(change_id=record.pk))
            assert state(album) == before
        assert not album.images.exclude(status=Image.Status.LIVE).exists()
        transaction.set_rollback(True)
