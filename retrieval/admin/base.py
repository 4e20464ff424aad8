"""What the admin's lists share."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from retrieval.models import Collection, Job
from retrieval.services.catalogue.changes import Change
from retrieval.views import changes


def group_by_collection(rows: QuerySet) -> dict[Collection, list[int]]:
    """The ids of pictures or categories."""
    ids = defaultdict(list)
    for owner, pk in rows.prefetch_related(None).order_by().values_list("collection", "id"):
        ids[owner].append(pk)
    return {collection: ids[collection.pk] for collection in Collection.objects.filter(id__in=ids)}


class Admin(admin.ModelAdmin):
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    view_on_site = False
    # Said on the page that asks before deleting.
    deletion_note = ""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """What the confirmation page lists. Django's own would load every related row, maybe millions."""
        return [f"{each}{self.deletion_note}" for each in objs], {}, set(), []

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, self.model.objects.filter(pk=obj.pk))

    def submit_changes(self, request: HttpRequest, wanted: Mapping[Collection, Change]) -> None:
        """Makes or queues all that a form asks for, and says so."""
        for answer in changes.submit(request, wanted):
            if isinstance(answer, Job):
                self.message_user(request, f"The change to {answer.owner} is under way. See the console.")
            else:
                changes.announce(request, answer)

    def change_rows(self, request: HttpRequest, rows: QuerySet, change: Callable[..., Change]) -> None:
        """Submits `change(ids=...)` for each collection that the rows are in."""
        self.submit_changes(
            request, {each: change(ids=ids) for each, ids in group_by_collection(rows).items()}
        )


class RecomputingAdmin(Admin):
    actions: Any = ["recompute_missing", "recompute_all"]

    def recompute(self, rows: QuerySet, everything: bool) -> None:
        raise NotImplementedError

    @admin.action(description="Recompute missing, outdated and failed features")
    def recompute_missing(self, request: HttpRequest, rows: QuerySet) -> None:
        self._start(request, rows, everything=False)

    @admin.action(description="Recompute all features")
    def recompute_all(self, request: HttpRequest, rows: QuerySet) -> None:
        self._start(request, rows, everything=True)

    def _start(self, request: HttpRequest, rows: QuerySet, everything: bool) -> None:
        self.recompute(rows, everything)
        self.message_user(request, "The recompute has started. The console shows its progress.")
