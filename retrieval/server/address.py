"""Where users reach the app, for the links that commands print."""

from contextlib import suppress

from django.conf import settings
from django.db import OperationalError
from django.urls import reverse

from retrieval.models import Setting
from retrieval.services.access import accounts

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000
_SETTING = "address"


def remember(url: str) -> None:
    """Notes where a server has started, for commands that run with other variables or on other machines."""
    with suppress(OperationalError):  # A server must start on a full disk too.
        Setting.objects.update_or_create(name=_SETTING, defaults={"value": url})


def behind_proxy() -> str | None:
    """The proxy's address, if the settings say that there is one."""
    names = (name.lstrip(".") for name in settings.ALLOWED_HOSTS if name != "*")
    return f"https://{next(names)}" if settings.HTTPS else None


def current() -> str:
    remembered = Setting.objects.filter(name=_SETTING).values_list("value", flat=True).first()
    return behind_proxy() or remembered or f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"


def sign_in_link(url: str, username: str | None = None) -> str:
    secret = accounts.create_link_secret(accounts.find_user(username))
    return url.rstrip("/") + reverse("sign-in-link", args=[secret])
