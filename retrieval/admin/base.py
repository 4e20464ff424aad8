"""What the admin's lists share."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from retrieval.models import Collection, Job
from retrieval.services.catalogue.changes import Change
from retrieval.views import changes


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

    def submit_change(self, request: HttpRequest, collection: Collection, change: Change) -> None:
        """Makes or queues a change, and says so."""
        answer = changes.submit(request, collection, change, part=(collection.pk, change))
        if isinstance(answer, Job):
            self.message_user(request, f"The change to {collection} is under way. The console shows its job.")
        else:
            changes.announce(request, answer)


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
