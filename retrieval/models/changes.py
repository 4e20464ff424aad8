from django.conf import settings
from django.db import models

from .collections import Collection
from .work import Job


class ChangeRecord(models.Model):
    """A change that was made to labels, categories or the bin, with what it takes to undo it."""

    class State(models.TextChoices):
        MADE = "made"
        UNDONE = "undone"
        EMPTY = "empty"  # Everything was already as it asked.

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="changes")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    # The job that it was queued as, if it was large.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    # A hash of the request, by which a repeat of it is known.
    key = models.CharField(max_length=64, default="")
    kind = models.CharField(max_length=32, default="")
    state = models.CharField(max_length=16, choices=State, default=State.MADE)
    message = models.TextField(default="")
    report = models.JSONField(null=True)
    effects = models.JSONField()
    count = models.PositiveIntegerField("pictures")
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.message
