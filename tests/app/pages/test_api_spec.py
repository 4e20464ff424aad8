"""Schemathesis calls every route of our own OpenAPI spec with whatever the spec allows, and more."""

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error

from retrieval.api.routes import api as spec
from retrieval.services.access import accounts
from tests.app.helpers import ids

schema = schemathesis.openapi.from_dict(spec.get_openapi_schema(path_prefix="/api/v1/"))
schema.app = get_wsgi_application()


def modes(operation):
    """Calls that break the spec too, where there is something to break."""
    return list(schemathesis.GenerationMode) if operation.body else [schemathesis.GenerationMode.POSITIVE]


@pytest.fixture
def headers(album):
    # As Django's test client does, so that requests stay inside the test's transaction.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield {"Authorization": f"Bearer {accounts.create_token(accounts.first_administrator())}"}
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    "operation", [each.ok() for each in schema.get_all_operations()], ids=lambda each: each.label
)
@settings(max_examples=10, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_no_call_ends_in_a_server_error(operation, album, headers, data):
    case = data.draw(st.one_of(*(operation.as_strategy(generation_mode=mode) for mode in modes(operation))))
    real = {"slug": album.slug, "image_id": ids(album)[0], "category_id": album.categories.first().pk}
    made_up = dict(case.path_parameters or {})
    for parameters in (made_up, {name: real.get(name, value) for name, value in made_up.items()}):
        case.path_parameters = parameters
        with transaction.atomic():
            case.call_and_validate(headers=headers, checks=[not_a_server_error])
            transaction.set_rollback(True)
