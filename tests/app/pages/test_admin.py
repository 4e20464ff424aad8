import re

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from retrieval.models import ApiToken, Collection, Feature, Image, Job
from retrieval.services.access import accounts
from retrieval.services.access.accounts import Role
from retrieval.services.catalogue import categories
from retrieval.services.features import learned_models
from tests import pictures
from tests.app.helpers import add, ids, labels, run_jobs

IMAGES, USERS = "/admin/retrieval/image/", "/admin/auth/user/"
LISTS = [
    "/admin/",
    IMAGES,
    USERS,
    *(f"/admin/retrieval/{name}/" for name in ("category", "collection", "apitoken")),
]


def act(client, address, action, chosen, **fields):
    data = {"action": action, "_selected_action": chosen, **fields}
    return client.post(address, data, follow=True, headers={"Referer": address})


def listed(client, query):
    return sorted(image.name for image in client.get(IMAGES + query).context["cl"].result_list)


def test_only_administrators_get_in(editor):
    User.objects.update(is_staff=True)
    for address in [*LISTS, "/admin/export/"]:
        assert editor.get(address).status_code == 403
        assert Client().get(address, follow=True).redirect_chain[-1][0].startswith("/sign-in/")
    for address in ("workers", "models", "export", "collections/album/features"):
        assert editor.get(f"/api/v1/{address}").status_code == 403


def test_no_list_makes_more_queries_as_it_grows(album, administrator):
    def counts():
        for address in LISTS:
            with CaptureQueriesContext(connection) as queries:
                assert administrator.get(address).status_code == 200
            yield len(queries)

    accounts.create_token(administrator.user)
    before = list(counts())
    add(album, {f"kind {n}/{n}.png": pictures.noise(n) for n in range(8)})
    album.images.filter(due="now").update(status=Image.Status.BINNED)
    for number in range(4):
        accounts.create_token(User.objects.create_user(f"user{number}"))
    assert list(counts()) == before


def test_images_are_found_by_name_hash_category_and_failure(album, administrator):
    image = album.images.get(name="cat/2.jpg")
    image.features.filter(descriptor="hu").update(state=Feature.State.FAILED)
    assert (
        listed(administrator, f"?q={image.sha256}")
        == listed(administrator, "?features=failed")
        == [image.name]
    )
    assert listed(administrator, f"?q=2.JPG&category={image.category_id}") == [image.name]
    assert listed(administrator, "?category=0") == []
    assert administrator.get(IMAGES + "?category=x").status_code == 400


def test_changes_to_images_go_through_the_services(album, administrator):
    act(administrator, IMAGES, "set_label", ids(album, "cat"), label="<b>pet")
    act(administrator, IMAGES, "to_bin", ids(album, "rocket"))
    change = f"{IMAGES}{ids(album, 'coffee')[0]}/change/"
    assert "hu v" in administrator.get(change).text
    administrator.post(change, {"label": "<B>PET", "name": "other", "sha256": "0"})
    assert sorted(labels(album).values()) == ["<b>pet"] * 5 + ["coffee"] * 3
    assert "coffee/1.jpg" in labels(album)
    assert Collection.objects.get().revision > album.revision
    assert "<b>pet" not in administrator.get(IMAGES).text
    assert administrator.post(change.replace("change", "delete"), {"post": "yes"}).status_code == 403


def test_a_selection_a_category_a_collection_and_a_descriptor_can_be_recomputed(album, administrator):
    cat = categories.find(album, "cat").pk
    act(administrator, IMAGES, "recompute_all", ids(album, "cat"))
    act(administrator, "/admin/retrieval/category/", "recompute_missing", [cat])
    act(administrator, "/admin/retrieval/collection/", "recompute_all", [album.pk])
    administrator.post("/admin/recompute/", {"collection": "album", "missing": "hu"})
    assert [
        {key: value for key, value in job.params.items() if value} for job in album.jobs.order_by("id")
    ] == [
        {"all": True, "images": ids(album, "cat")},
        {"category": cat},
        {"all": True},
        {"descriptor": "hu"},
    ]


def test_categories_merge_and_collections_are_made_and_deleted(album, administrator):
    address = f"/admin/retrieval/category/{categories.find(album, 'cat').pk}/change/"
    form = {"name": "COFFEE", "_continue": "1"}
    assert "Merge “cat” into “coffee”?" in administrator.post(address, form).text
    assert administrator.post(address, form | {"confirmed": ""}, follow=True).status_code == 200
    assert set(labels(album).values()) == {"coffee", "rocket"}
    administrator.post("/admin/retrieval/collection/add/", {"name": "New one"})
    assert administrator.post("/admin/retrieval/collection/add/", {"name": "new ONE"}).status_code == 400
    administrator.post(f"/admin/retrieval/collection/{album.pk}/delete/", {"post": "yes"})
    assert Job.objects.get().kind == "delete-collection"
    run_jobs()
    assert Collection.objects.get().slug == "new-one"


def test_a_new_user_gets_a_role_and_a_link_that_signs_them_in(administrator):
    page = administrator.post(
        f"{USERS}add/", {"username": "ann", "role": Role.EDITOR.value, "is_active": "on"}
    )
    ann = Client()
    ann.get(re.search(r"<code>(.*)</code>", page.text)[1])
    user = ann.get("/").wsgi_request.user
    assert (user.username, accounts.has_role(user, Role.EDITOR), user.is_superuser) == ("ann", True, False)


@pytest.mark.parametrize(
    ("action", "fields"),
    [("change", {"role": 2, "is_active": "on"}), ("change", {"role": 3}), ("delete", {})],
)
def test_the_last_administrator_cannot_be_locked_out(administrator, action, fields):
    fields |= {"username": "administrator", "post": "yes"}
    assert "no administrator" in administrator.post(f"{USERS}{administrator.user.pk}/{action}/", fields).text
    assert accounts.has_role(User.objects.get(), Role.ADMINISTRATOR)


def test_a_revoked_token_stops_working(administrator, api):
    assert api.get("/api/v1/workers").json() == []
    act(administrator, "/admin/retrieval/apitoken/", "revoke", [ApiToken.objects.get().pk])
    assert api.get("/api/v1/workers").status_code == 401


def test_the_optional_model_is_turned_on_by_a_button_and_off_by_the_api(administrator, api):
    administrator.post("/admin/models/siglip2/", {"on": ""})
    assert "siglip2" in learned_models.get_enabled()
    assert api.put("/api/v1/models/siglip2", {"enabled": False}, "application/json").json()["status"] == "off"
