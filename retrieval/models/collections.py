import time
import uuid

from django.db import models
from django.db.models.functions import Greatest
from django.urls import reverse

from retrieval import limits
from retrieval.errors import NotFoundError


class Collection(models.Model):
    name = models.CharField(max_length=limits.TITLE_LENGTH)
    # The name without its case, spacing or Unicode form. Two names with one key are the same name.
    key = models.TextField(unique=True, editable=False)
    slug = models.SlugField(max_length=80, unique=True, editable=False)
    description = models.TextField(blank=True)
    # Names the folder of its indexes. Unlike the id, it is never used again.
    uid = models.UUIDField(default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # Grows with every change to pictures, labels or features. Caches compare it with their own.
    revision = models.BigIntegerField(default=0, editable=False)
    # The last revision that removed Image rows, which leaves nothing to carry a revision.
    purged_revision = models.BigIntegerField(default=0, editable=False)

    class Meta:
        ordering = ["key"]
        permissions = [("edit", "Can upload and label pictures")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("gallery", args=[self.slug])

    def lock(self) -> None:
        """Keeps other writers out until this transaction ends."""
        if not Collection.objects.select_for_update(no_key=True).filter(pk=self.pk).values("pk"):
            raise NotFoundError(f"The collection {self} has been deleted.")

    def touch(self) -> int:
        """Starts a new revision. Call it first in every transaction that changes the collection.

        The row stays locked until the commit, so revisions become visible in order. They follow the
        clock, so that a database put back from a dump does not hand out an old number again.
        """
        row = Collection.objects.filter(pk=self.pk)
        row.update(revision=Greatest(models.F("revision") + 1, time.time_ns() // 1000))
        self.revision = row.values_list("revision", flat=True).get()
        return self.revision


class Category(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="categories", db_index=False)
    name = models.CharField(max_length=limits.TITLE_LENGTH)
    key = models.TextField(editable=False)

    class Meta:
        ordering = ["key"]
        verbose_name_plural = "categories"
        constraints = [models.UniqueConstraint(fields=["collection", "key"], name="category_once")]

    def __str__(self) -> str:
        return self.name
