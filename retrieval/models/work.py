"""Background work, and the state that all processes share."""

from datetime import UTC, datetime

from django.db import models

from .collections import Collection

NEVER_LEASED = datetime(2000, 1, 1, tzinfo=UTC)


class Leased(models.Model):
    """A row that one worker at a time works on. A worker that dies loses it when the lease ends."""

    leased_until = models.DateTimeField(default=NEVER_LEASED, editable=False)
    # How many times a worker began on it and never came back.
    attempts = models.SmallIntegerField(default=0, editable=False)

    class Meta:
        abstract = True


class Job(Leased):
    """Anything that takes longer than a page should."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    OPEN = (State.QUEUED, State.RUNNING)

    kind = models.CharField(max_length=32)
    collection = models.ForeignKey(Collection, models.CASCADE, null=True, blank=True, related_name="jobs")
    params = models.JSONField(default=dict)
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED, db_index=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    result = models.JSONField(null=True, blank=True)
    error = models.TextField(blank=True)
    # The collection's revision when the job began.
    revision = models.BigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN

    @property
    def owner(self) -> Collection:
        """The collection of a job whose kind always has one."""
        assert self.collection is not None
        return self.collection


class Worker(models.Model):
    """A process that serves a queue, as of its last heartbeat. Its name starts with the queue's."""

    name = models.CharField(max_length=300, unique=True)
    threads = models.PositiveIntegerField()
    rate = models.FloatField("pictures a second", default=0)
    started_at = models.DateTimeField(auto_now_add=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class ModelState(models.Model):
    """Whether a learned model is turned on, and how the last attempt to fetch it went."""

    class Status(models.TextChoices):
        WANTED = "wanted"
        FETCHING = "fetching"
        READY = "ready"
        UNAVAILABLE = "unavailable"

    name = models.CharField(max_length=32, primary_key=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.WANTED)
    percent = models.SmallIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        verbose_name = "learned model"

    def __str__(self) -> str:
        return self.name


class Setting(models.Model):
    """A named value. Its row also serves as a lock across machines."""

    name = models.CharField(max_length=48, primary_key=True)
    value = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def locked(cls, name: str) -> "Setting":
        """The row, locked until the current transaction ends."""
        return cls.objects.select_for_update().get_or_create(name=name)[0]
