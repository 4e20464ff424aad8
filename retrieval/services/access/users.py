"""Changing and removing users, without locking out the last administrator."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, When

from retrieval.errors import UserError
from retrieval.models import Setting

from . import accounts
from .accounts import Role


def with_roles() -> QuerySet[Any]:
    """Every user, with the `role` that they have while active."""
    may_edit = Q(groups__permissions__codename="edit") | Q(user_permissions__codename="edit")
    role = Case(
        When(is_superuser=True, then=Role.ADMINISTRATOR.value),
        When(Exists(User.objects.filter(may_edit, pk=OuterRef("pk"))), then=Role.EDITOR.value),
        default=Role.VIEWER.value,
    )
    return User.objects.annotate(role=role).order_by("username")


def require_administrator_besides(ids: Iterable[int]) -> None:
    if not User.objects.filter(is_superuser=True, is_active=True).exclude(pk__in=ids).exists():
        raise UserError("That would leave no administrator. Make someone else an administrator first.")


@transaction.atomic
def save(user: User, role: Role) -> None:
    Setting.locked("administrator")
    accounts.set_role(user, role)
    require_administrator_besides([])


@transaction.atomic
def delete(ids: list[int]) -> None:
    Setting.locked("administrator")
    require_administrator_besides(ids)
    User.objects.filter(pk__in=ids).delete()
