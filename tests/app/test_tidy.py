from retrieval.services import labelling
from tests.app.helpers import add, extract_all, ids, labels, run_jobs
from tests.pictures import album as more_pictures
from tests.pictures import photograph


def scanned(client, url):
    client.get(url)
    run_jobs()
    return client.get(url).context


def asked(api, tool):
    assert api.post(f"/api/v1/collections/album/{tool}").json()["job"]["state"] == "queued"
    run_jobs()
    return api.post(f"/api/v1/collections/album/{tool}").json()


def test_copies_are_grouped_with_the_best_first_and_the_rest_binned_on_request(empty, editor, dinov2):
    add(
        empty,
        {
            "z.jpg": photograph("coffee", 1),
            "zz.jpg": photograph("coffee", 1),
            "cat.jpg": photograph("cat", 1),
        },
    )
    extract_all()
    found = scanned(editor, "/c/empty/tidy/copies/")
    groups, everywhere = found["groups"], {"all": "", "job": found["job"].pk}
    assert [[image.name for image in group.images] for group in groups] == [["z.jpg", "zz.jpg"]]
    editor.post("/c/empty/tidy/copies/", everywhere | {"shown": ids(empty)})  # none of them ticked
    assert len(labels(empty)) == 3
    editor.post("/c/empty/tidy/copies/", everywhere)
    assert labels(empty).keys() == {"z.jpg", "cat.jpg"}


def test_suggestions_are_applied_only_when_accepted_and_not_where_unticked(album, editor):
    before = labels(album)
    cleared = ids(album, "cat/1") + ids(album, "cat/2") + ids(album, "rocket/4")
    labelling.assign(album, cleared, "")
    job = scanned(editor, "/c/album/tidy/suggestions/")["job"]
    assert list(labels(album).values()).count(None) == 3
    editor.post(
        "/c/album/tidy/suggestions/", {"job": job.pk, "all": "", "shown": cleared[:2], "id": cleared[0]}
    )
    assert labels(album) == before | {"cat/2.jpg": None}


def test_a_form_from_an_older_look_changes_nothing(album, editor):
    labelling.assign(album, ids(album, "cat/1"), "")
    job = scanned(editor, "/c/album/tidy/suggestions/")["job"]
    assert editor.post("/c/album/tidy/suggestions/", {"job": job.pk + 1, "all": ""}).status_code == 400
    assert labels(album)["cat/1.jpg"] is None


def test_the_api_suggests_and_groups(album, api):
    labelling.assign(album, ids(album, "coffee/3"), "")
    [suggestion] = asked(api, "suggestions")["suggestions"]
    assert (suggestion["id"], suggestion["category"]) == (*ids(album, "coffee/3"), "coffee")
    subjects = {pk: name.split("/")[0] for pk, name in album.images.values_list("id", "name")}
    labelling.assign(album, ids(album), "")
    groups = asked(api, "groups")["groups"]
    assert groups
    assert all(len({subjects[pk] for pk in group}) == 1 for group in groups)


def test_a_cancelled_scan_stays_cancelled_until_the_collection_changes(album, api):
    url = "/api/v1/collections/album/groups"
    api.post(f"/api/v1/jobs/{api.post(url).json()['job']['id']}/cancel")
    assert api.post(url).json()["job"]["state"] == "cancelled"
    labelling.assign(album, ids(album), "")
    assert api.post(url).json()["job"]["state"] == "queued"


def test_a_wrong_label_heads_the_list_and_is_put_right(album, api, editor):
    add(album, more_pictures(each=8))
    extract_all()
    labelling.assign(album, ids(album, "cat/2"), "rocket")
    answer = asked(api, "mislabels")
    first = answer["suspects"][0]
    assert (first["name"], first["category"], first["likelier"]) == ("cat/2.jpg", "rocket", "cat")
    editor.post("/c/album/tidy/mislabels/", {"job": answer["job"]["id"], "id": first["id"]})
    assert labels(album)["cat/2.jpg"] == "cat"
