"""Collections and their categories."""

from typing import Any

from django.contrib import admin
from django.db.models import Func, OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from retrieval.models import Category, Collection, Image
from retrieval.services import categories, collections, deletion
from retrieval.services.maintenance import recompute

from .base import RecomputingAdmin
from .site import site


def _size(**owner: OuterRef) -> Subquery:
    return Subquery(Image.objects.live().filter(**owner).values(count=Func("id", function="COUNT")))


def _pictures_link(count: int, query: str) -> str:
    return format_html(
        '<a href="{}?{}">{}</a>', reverse("admin:retrieval_image_changelist"), query, f"{count:,}"
    )


@admin.register(Collection, site=site)
class CollectionAdmin(RecomputingAdmin):
    list_display = ["name", "slug", "pictures", "features", "created_at"]
    search_fields = ["name"]
    fields = ["name", "description"]
    actions = [*RecomputingAdmin.actions, "empty_bin"]
    deletion_note = ", with all its pictures, for good. This is done in the background."

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).annotate(size=_size(collection=OuterRef("pk")))

    def pictures(self, collection: Any) -> str:
        return _pictures_link(collection.size, f"collection__id__exact={collection.pk}")

    def features(self, collection: Collection) -> str:
        return format_html('<a href="{}?collection={}">Features</a>', reverse("admin:index"), collection.slug)

    def save_model(self, request: HttpRequest, obj: Collection, form: Any, change: bool) -> None:
        if change:
            collections.update(obj, obj.name, obj.description)
        else:
            obj.pk = collections.create(obj.name, obj.description).pk

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        for collection in queryset:
            deletion.start_deleting(collection)

    def recompute(self, rows: QuerySet, everything: bool) -> None:
        for collection in rows:
            recompute.start(collection, everything=everything)

    @admin.action(description="Empty the bin, for good")
    def empty_bin(self, request: HttpRequest, rows: QuerySet) -> None:
        for collection in rows:
            deletion.start_emptying_bin(collection)
        self.message_user(request, "The bin is being emptied.")


@admin.register(Category, site=site)
class CategoryAdmin(RecomputingAdmin):
    list_display = ["name", "collection", "pictures"]
    list_filter = ["collection"]
    search_fields = ["name"]
    fields = ["collection", "name"]
    ordering = ["collection_id", "key"]
    deletion_note = ". Its pictures stay, unlabelled."

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        size = _size(category=OuterRef("pk"), collection=OuterRef("collection"))
        return super().get_queryset(request).annotate(size=size)

    def get_readonly_fields(self, request: HttpRequest, obj: Category | None = None) -> list[str]:
        return ["collection"] if obj else []

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any) -> Any:
        hints = {"name": "Giving it the name of another category merges it into that one."} if obj else {}
        return super().get_form(request, obj, change, help_texts=hints, **options)

    def formfield_for_dbfield(self, db_field: Any, request: Any, **options: Any) -> Any:
        return db_field.formfield(**options)  # without the buttons that edit a collection in a pop-up

    def pictures(self, category: Any) -> str:
        return _pictures_link(
            category.size, f"collection__id__exact={category.collection_id}&category={category.pk}"
        )

    def save_model(self, request: HttpRequest, obj: Category, form: Any, change: bool) -> None:
        obj.pk = (
            categories.rename(obj, obj.name) if change else categories.create(obj.collection, obj.name)
        ).pk

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        for category in queryset:
            categories.delete(category)

    def recompute(self, rows: QuerySet, everything: bool) -> None:
        for category in rows:
            recompute.start(category.collection, everything=everything, category=category.pk)
