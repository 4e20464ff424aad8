"""Who may do what, and the secrets that prove who someone is."""

import hashlib
import secrets
from datetime import timedelta
from enum import IntEnum
from itertools import count

from axes.utils import reset as lift_lockout
from django.contrib.auth.models import AnonymousUser, Group, Permission, User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from retrieval.errors import NotFoundError
from retrieval.models import ApiToken, Setting, SignInLink

LINK_LIFETIME = timedelta(days=1)


class Role(IntEnum):
    STRANGER = 0
    VIEWER = 1
    EDITOR = 2
    ADMINISTRATOR = 3


def has_role(user: User | AnonymousUser, role: Role) -> bool:
    if role == Role.STRANGER:
        return True
    return user.is_active and (
        role == Role.VIEWER or user.is_superuser or (role == Role.EDITOR and user.has_perm("retrieval.edit"))
    )


def require_role(user: User | AnonymousUser, role: Role) -> None:
    if not has_role(user, role):
        raise PermissionDenied(f"Only an {role.name.lower()} can do this.")


def set_role(user: User, role: Role) -> None:
    user.is_staff = user.is_superuser = role == Role.ADMINISTRATOR
    user.save()
    editors = Group.objects.get_or_create(name="Editors")[0]
    editors.permissions.add(Permission.objects.get(content_type__app_label="retrieval", codename="edit"))
    user.groups.set([editors] if role == Role.EDITOR else [])


@transaction.atomic
def first_administrator() -> User:
    """The first administrator, who is made, with no password, if there is none."""
    Setting.locked("administrator")
    user = User.objects.filter(is_superuser=True, is_active=True).order_by("id").first()
    if user is None:
        names = (f"admin{number if number > 1 else ''}" for number in count(1))
        user = User.objects.create_superuser(next(n for n in names if not User.objects.filter(username=n)))
    return user


def find_user(username: str | None) -> User:
    """The named user or, with no name, the first administrator."""
    user = (
        User.objects.filter(username=username, is_active=True).first() if username else first_administrator()
    )
    if user is None:
        raise NotFoundError(f"There is no active user {username!r}.")
    return user


def create_token(user: User, name: str = "") -> str:
    token = f"cbir_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(user=user, name=name, hint=token[:10], digest=_digest(token))
    return token


def find_token_user(token: str) -> User | None:
    return User.objects.filter(apitoken__digest=_digest(token), is_active=True).first()


def create_link_secret(user: User) -> str:
    secret = secrets.token_urlsafe(32)
    SignInLink.objects.create(user=user, digest=_digest(secret))
    return secret


def redeem_link(secret: str) -> User | None:
    """Uses up a sign-in link and returns its user. All of that user's links end with it."""
    link = SignInLink.objects.filter(digest=_digest(secret), created_at__gt=timezone.now() - LINK_LIFETIME)
    user = User.objects.filter(signinlink__in=link, is_active=True).first()
    if user is None or not link.delete()[0]:
        return None
    SignInLink.objects.filter(user=user).delete()
    lift_lockout(username=user.username)
    return user


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
