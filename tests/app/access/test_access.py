"""Every route, walked as a stranger, a viewer and an editor. A route that is not listed here fails."""

import re

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from retrieval.api.routes import api as spec
from retrieval.services.access import accounts
from retrieval.services.access.accounts import Role
from retrieval.work import jobs
from tests.app.helpers import add
from tests.pictures import noise

# Pages by name, with the method where that matters, and API routes by their function's name.
# All of Django's admin is for administrators.
DECIDED = {
    Role.STRANGER: "healthz sign-in sign-in-link admin:login",
    Role.VIEWER: """
        collections gallery progress search upload-query search-csv why export-labels image original
        illustration thumbnail preview job account password revoke-token sign-out
        api:openapi-json api:openapi-view
        list_collections get_collection list_images get_image get_original get_thumbnail list_categories
        export_labels list_methods search_collection get_job
        compare evaluations evaluation evaluation-category evaluation-chart evaluation-file
        list_evaluations get_evaluation get_figures get_evaluation_file
    """,
    Role.EDITOR: """
        collection-create collection-settings upload selection change history undo
        import-labels label-sheet-report categories category
        bin bin-restore set-aside tidy duplicates groups suggestions mislabels look-again job-cancel
        create_collection update_collection add_images move_to_bin restore_from_bin create_category
        rename_category delete_category label_images undo_change list_changes import_labels cancel_job
        find_duplicates bin_redundant suggest_categories group_unlabelled find_mislabels
        full-size evaluation-start evaluation-again evaluation-delete start_evaluation delete_evaluation
    """,
    Role.ADMINISTRATOR: """
        collection-delete bin-empty delete_collection empty_bin
        count_features recompute_collection recompute_everywhere retry_job list_workers list_models
        switch_model download_backup restore_backup get_restore start_verifying get_verification
    """,
}
NEEDED = {name: role for role, names in DECIDED.items() for name in names.split()}


def pages(patterns, prefix="/", namespace=""):
    for pattern in patterns:
        path = prefix + str(pattern.pattern).strip("^$")
        if isinstance(pattern, URLResolver):
            yield from pages(pattern.url_patterns, path, pattern.namespace or namespace)
        elif namespace != "api" or pattern.name.startswith("openapi"):
            name = f"{namespace}:{pattern.name}" if namespace else pattern.name
            yield from ((name, method, path) for method in ("GET", "POST"))


def api_routes():
    for path, operations in spec.get_openapi_schema(path_prefix="/api/v1/")["paths"].items():
        for method, operation in operations.items():
            yield operation["summary"].lower().replace(" ", "_"), method.upper(), path


def routes():
    return [*pages(get_resolver().url_patterns), *api_routes()]


def needed(name):
    return NEEDED.get(name, Role.ADMINISTRATOR if name.startswith("admin:") else None)


def is_refused(response):
    return response.status_code in (401, 403) or re.match(
        "/sign-in/|/admin/login/", response.get("Location", "")
    )


def test_every_route_was_decided_about_and_every_decision_has_a_route():
    names = {name for name, _, _ in routes()}
    assert {name for name in names if needed(name) is None} == set()
    assert NEEDED.keys() - names == set()


@pytest.mark.parametrize("role", [Role.STRANGER, Role.VIEWER, Role.EDITOR])
def test_each_role_gets_in_exactly_where_it_may(role, empty, viewer, editor):
    add(empty, {"x/a.png": noise(1)})
    image, job = empty.images.get(), jobs.start("duplicates", empty)
    known = {
        "slug": empty.slug,
        "sha256": image.sha256,
        "image_id": image.pk,
        "job_id": job.pk,
        "format": "csv",
    }
    user = {Role.VIEWER: viewer.user, Role.EDITOR: editor.user}.get(role)
    token = {"Authorization": f"Bearer {accounts.create_token(user)}"} if user else {}
    wrong = []
    for name, method, pattern in routes():
        holes = r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>|\{(\w+)\}"
        url = re.sub(holes, lambda hole: str(known.get(hole[hole.lastindex], 1)), pattern).replace("\\", "")
        signed_in = Client()
        if user:
            signed_in.force_login(user, "django.contrib.auth.backends.ModelBackend")
        for client in (signed_in, Client(headers=token)) if url.startswith("/api/") else (signed_in,):
            with transaction.atomic():
                response = client.generic(method, url)
                response.getvalue()  # closes a download's file
                transaction.set_rollback(True)
            ends_at_sign_in = name in ("sign-in-link", "sign-out", "admin:login") and role >= needed(name)
            if not ends_at_sign_in and bool(is_refused(response)) != (role < needed(name)):
                wrong.append((method, url, response.status_code))
    assert wrong == []
