from datetime import timedelta

from django.test import Client
from django.utils import timezone

from retrieval.models import ApiToken, SignInLink
from retrieval.services.access import accounts

NEW = {"new_password1": "plum orchard lantern", "new_password2": "plum orchard lantern"}


def link(user):
    return f"/sign-in/{accounts.create_link_secret(user)}/"


def sign_in(username, password):
    return Client().post("/sign-in/", {"username": username, "password": password})


def test_a_link_works_once_and_lets_its_user_set_a_password(client):
    url = link(accounts.first_administrator())
    assert client.get(url).url == "/account/password/"
    assert Client().get(url).url == "/sign-in/"
    client.post("/account/password/", NEW)
    assert sign_in("admin", NEW["new_password1"]).url == "/"


def test_an_old_link_does_not_work(client):
    url = link(accounts.first_administrator())
    SignInLink.objects.update(created_at=timezone.now() - timedelta(days=2))
    assert client.get(url).url == "/sign-in/"


def test_without_a_link_the_old_password_is_needed(viewer):
    assert "old_password" in viewer.post("/account/password/", NEW).context["form"].errors


def test_guessing_is_throttled_and_a_link_lets_the_user_back_in(viewer):
    assert [sign_in("viewer", "guess").status_code for _ in range(5)] == [200] * 4 + [429]
    assert sign_in("viewer", "a long password").status_code == 429
    Client().get(link(viewer.user))
    assert sign_in("viewer", "a long password").status_code == 302


def test_a_token_is_stored_hashed_has_its_users_rights_and_can_be_revoked(viewer):
    token = viewer.post("/account/", {"name": "script"}, follow=True).context["new_token"]
    assert token not in str(list(ApiToken.objects.values()))
    script = Client(headers={"Authorization": f"Bearer {token}"})
    assert script.get("/api/v1/collections").status_code == 200
    assert (
        script.post("/api/v1/collections", {"name": "x"}, content_type="application/json").status_code == 403
    )
    viewer.post(f"/account/tokens/{ApiToken.objects.get().pk}/revoke/")
    assert script.get("/api/v1/collections").status_code == 401


def test_the_token_of_a_deactivated_user_stops_working(api):
    user = accounts.first_administrator()
    user.is_active = False
    user.save()
    assert api.get("/api/v1/collections").status_code == 401


def test_api_calls_with_the_cookie_need_the_csrf_token(editor):
    browser = Client(enforce_csrf_checks=True)
    browser.cookies = editor.cookies
    browser.get("/")
    call = {"path": "/api/v1/collections", "data": {"name": "x"}, "content_type": "application/json"}
    assert browser.post(**call).status_code == 403
    assert (
        browser.post(**call, headers={"X-CSRFToken": browser.cookies["cbir_csrf"].value}).status_code == 201
    )
