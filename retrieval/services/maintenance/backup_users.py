"""Users and their tokens, into a backup and out of it."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from retrieval.files.backup import records
from retrieval.models import ApiToken, Setting

from .. import accounts
from ..accounts import Role
from . import users

_FIELDS = {"username", "password", "email", "is_active", "date_joined"}


def dump(database: str) -> list[records.User]:
    def record(user: Any) -> records.User:
        tokens = [
            records.Token.model_validate(each, from_attributes=True) for each in user.apitoken_set.all()
        ]
        fields = {name: getattr(user, name) for name in _FIELDS}
        return records.User.model_validate(fields | {"role": Role(user.role).name.lower(), "tokens": tokens})

    return [record(user) for user in users.with_roles().using(database).prefetch_related("apitoken_set")]


@transaction.atomic
def load(wanted: list[records.User]) -> int:
    """Adds those who are not here, and returns how many they were."""
    Setting.locked("administrator")
    added = 0
    for record in wanted:
        user = User.objects.filter(username=record.username).first() or User()
        if user.pk and not _is_placeholder(user, record):
            continue
        for name in _FIELDS:
            setattr(user, name, getattr(record, name))
        accounts.set_role(user, Role[record.role.upper()])
        for token in record.tokens:
            if not ApiToken.objects.filter(digest=token.digest).exists():
                made = ApiToken.objects.create(user=user, **token.model_dump())
                ApiToken.objects.filter(pk=made.pk).update(created_at=token.created_at)
        added += 1
    return added


def _is_placeholder(user: User, record: records.User) -> bool:
    """The administrator that a new installation makes by itself, whose namesake is in the backup."""
    unclaimed = user.is_superuser and user.is_active and not user.has_usable_password()
    return (
        unclaimed
        and record.role == "administrator"
        and record.is_active
        and user.date_joined != record.date_joined
    )
