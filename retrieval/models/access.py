"""Secrets that stand for a user. Only their hashes are stored."""

from django.conf import settings
from django.db import models


class Secret(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class ApiToken(Secret):
    name = models.CharField(max_length=100, blank=True)
    # The token's first characters, by which its owner can tell it from others.
    hint = models.CharField(max_length=12, editable=False)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return f"{self.hint}…"


class SignInLink(Secret):
    def __str__(self) -> str:
        return f"sign-in link for {self.user}"
