"""Changes to many pictures, which pages hand to a job. Here two pictures count as many."""

from collections import Counter
from datetime import timedelta
from html import escape

import pytest
from django.utils import timezone

from retrieval.models import Image, Job
from retrieval.services.catalogue import changes, deletion
from retrieval.services.installation import housekeeping
from retrieval.work import jobs
from tests.app.helpers import (
    bin_pictures,
    everything_on,
    ids,
    label_pictures,
    labels,
    run_jobs,
    upload,
)

GALLERY = "/c/album/?category=cat"


@pytest.fixture(autouse=True)
def few_at_once(monkeypatch):
    monkeypatch.setattr(changes.ordering, "AT_ONCE", 1)


def begin(client, path, data=None):
    """Returns the address of the page that waits."""
    waiting = client.post(path, data, headers={"Referer": GALLERY}, follow=True)
    assert "Changing many pictures" in waiting.text
    return waiting.redirect_chain[-1][0]


def finish(client, address):
    run_jobs()
    return client.get(address, follow=True)


def message_of(response):
    [message] = response.context["messages"]
    return message


@pytest.mark.parametrize(
    ("form", "told", "left"),
    [
        ({"label": "<b>pet"}, "Labelled 4 pictures “<b>pet”.", "<b>pet"),
        ({"action": "unlabel"}, "Unlabelled 4 pictures.", None),
        ({"action": "bin"}, "Moved 4 pictures to the bin.", "gone"),
    ],
)
def test_a_large_selection_is_changed_by_a_job_and_undone_by_another(album, editor, form, told, left):
    before = labels(album)
    address = begin(editor, "/c/album/selection/?category=cat", everything_on(editor, GALLERY) | form)
    assert labels(album) == before
    done = finish(editor, address)
    assert (done.redirect_chain[-1][0], str(message_of(done))) == (GALLERY, told)
    assert "<b>pet" not in done.text
    assert labels(album).get("cat/1.jpg", "gone") == left
    finish(editor, begin(editor, message_of(done).extra_tags))
    assert labels(album) == before


def test_a_label_file_for_a_large_collection_ends_on_its_report(album, editor):
    sheet = upload("labels.csv", "name,category\ncat/1.jpg,Kätzchen\ncat/2.jpg,cat\nnone.jpg,dog\n".encode())
    report = finish(editor, begin(editor, "/c/album/labels/", {"file": sheet})).text
    assert all(
        text in report for text in ("Changed 1 label from", "Kätzchen", "1 row was not used", "none.jpg")
    )
    assert labels(album)["cat/1.jpg"] == "Kätzchen"


def test_large_categories_are_merged_and_deleted(album, editor):
    cat, coffee, _ = album.categories.all()
    merged = finish(
        editor, begin(editor, f"/c/album/categories/{cat.pk}/", {"name": "Coffee", "confirmed": ""})
    )
    assert str(message_of(merged)) == "Merged “cat” into “coffee”."
    finish(editor, begin(editor, f"/c/album/categories/{coffee.pk}/", {"delete": ""}))
    assert list(labels(album).values()).count(None) == 8


def test_suggested_labels_keep_their_ids_on_the_way_through_the_job(album, editor):
    wanted = dict(zip(ids(album, "cat"), "abcd", strict=True))
    changes.submit({album: changes.LabelEach(categories=wanted)}, editor.user, "key")
    run_jobs()
    assert dict(Image.objects.filter(id__in=wanted).values_list("id", "category__name")) == wanted


def test_a_change_that_is_cancelled_on_its_way_leaves_nothing(album, editor):
    before = labels(album)
    address = begin(editor, "/c/album/selection/", {"id": ids(album), "label": "pet"})
    job = Job.objects.get()
    jobs.close(job, Job.State.CANCELLED)
    changes.run(job, None)
    assert labels(album) == before
    assert str(message_of(finish(editor, address))).startswith("Nothing was changed.")


def test_a_change_that_can_no_longer_be_made_says_why(album, editor):
    change = label_pictures(album, ids(album), "pet")
    address = begin(editor, f"/c/album/undo/{change.pk}/")
    change.delete()
    assert "can no longer be undone" in str(message_of(finish(editor, address)))


def test_the_waiting_page_leads_only_to_this_site(album, editor):
    address = begin(editor, "/c/album/selection/", {"id": ids(album), "label": "pet"}).partition("?")[0]
    run_jobs()
    assert editor.get(address, {"next": "https://example.org/"}).url == "/"


def test_changes_are_made_in_the_order_in_which_they_were_asked_for(album, editor):
    every, one = ids(album), ids(album, "cat/1")
    for chosen, category in ((every, "a"), (every, "b"), (every, "a"), (one, "last")):
        editor.post("/c/album/selection/", {"id": chosen, "label": category})
    assert Job.objects.filter(state=Job.State.QUEUED).count() == 4
    jobs.run(Job.objects.latest("id").pk)
    run_jobs()
    assert Counter(labels(album).values()) == {"a": 11, "last": 1}


def test_the_bin_is_not_emptied_before_an_earlier_restore(album, editor):
    bin_pictures(album, ids(album))
    editor.post("/c/album/bin/restore/", {"id": ids(album)})
    jobs.run(deletion.start_emptying_bin(album).pk)
    run_jobs()
    assert len(labels(album)) == 12


def test_whoever_left_the_waiting_page_is_led_back_to_it_once(album, editor):
    address = begin(editor, "/c/album/selection/", {"id": ids(album), "label": "pet"})
    run_jobs()
    assert escape(address) in editor.get(GALLERY).text
    assert message_of(editor.get(address, follow=True)).extra_tags
    assert escape(address) not in editor.get(GALLERY).text


def test_a_large_category_is_renamed_at_once(album, editor):
    editor.post(f"/c/album/categories/{album.categories.first().pk}/", {"name": "Cat"})
    assert labels(album)["cat/1.jpg"] == "Cat"


def test_an_old_change_is_cleared_away(album, editor):
    address = begin(editor, "/c/album/selection/", {"id": ids(album), "label": "pet"})
    run_jobs()
    housekeeping.delete_expired()
    assert Job.objects.update(finished_at=timezone.now() - timedelta(days=2)) == 1
    housekeeping.delete_expired()
    assert not Job.objects.exists()
    assert "Labelled 12 pictures" in editor.get(address, follow=True).text


def test_a_poll_whose_session_has_ended_reloads_its_page(client):
    assert client.get("/jobs/1/", headers={"HX-Request": "true"})["HX-Refresh"] == "true"
