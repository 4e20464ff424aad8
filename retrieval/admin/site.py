"""Django's admin, for administrators only, behind the app's own sign-in."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse

from retrieval.services.access import accounts
from retrieval.services.access.accounts import Role
from retrieval.views.base import page

from . import console

# The app has its own pages for the first four, and nothing here uses the others.
_UNUSED = {"login", "logout", "password_change", "password_change_done", "autocomplete", "view_on_site"}


class Site(admin.AdminSite):
    site_title = "cbir"
    enable_nav_sidebar = False
    empty_value_display = "—"

    def has_permission(self, request: HttpRequest) -> bool:
        return accounts.has_role(request.user, Role.ADMINISTRATOR)

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        return page(Role.ADMINISTRATOR, "GET", "HEAD", "POST")(super().admin_view(view, cacheable))

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return console.index(request)

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        return redirect("admin:index")

    def get_urls(self) -> list[Any]:
        own = [path(route, self.admin_view(view), name=name) for route, view, name in console.ROUTES]
        theirs = [each for each in super().get_urls() if getattr(each, "name", None) not in _UNUSED]
        return [path("login/", _sign_in, name="login"), *own, *theirs]


@page(Role.STRANGER)
def _sign_in(request: HttpRequest) -> HttpResponse:
    return redirect_to_login(request.GET.get("next") or reverse("admin:index"))


site = Site()
