"""Who may call a route, and what all routes share."""

from typing import Annotated, Any

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja import Schema
from ninja.security import HttpBearer, SessionAuth
from pydantic import Field

from retrieval.services.access import accounts
from retrieval.services.access.accounts import Role

Id = Annotated[int, Field(ge=1, lt=2**63)]
# An error for each of millions of bad ids would take gigabytes.
IdList = Annotated[list[Id], Field(fail_fast=True)]


class Request(HttpRequest):
    """A route's request. Its user is the one whose token or cookie it came with."""

    user: User


class Error(Schema):
    detail: str


class Token(HttpBearer):
    def __init__(self, role: Role) -> None:
        super().__init__()
        self.role = role

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := accounts.find_token_user(token):
            accounts.require_role(user, self.role)
            request.user = user
        return user


class Cookie(SessionAuth):
    """The pages' own sign-in, with its CSRF check."""

    def __init__(self, role: Role) -> None:
        super().__init__()
        self.role = role

    def __call__(self, request: HttpRequest) -> Any:
        # Without this, a caller with no cookie at all would be told about CSRF instead of tokens.
        if not request.user.is_authenticated:
            return None
        accounts.require_role(request.user, self.role)  # before the CSRF check, which reads the body
        return super().__call__(request)


def allow(role: Role) -> list[Token | Cookie]:
    return [Token(role), Cookie(role)]
