"""A collection that is deleted between a request's queries gives no server error."""

from itertools import count

import pytest
from django.db import connection, transaction

from retrieval.models import Collection, Image
from tests.app.helpers import add, extract_all
from tests.pictures import noise


@pytest.mark.parametrize(
    ("method", "url"), [("get", "/images/{}/"), ("get", "/c/empty/compare/"), ("post", "/c/empty/settings/")]
)
def test_a_page_survives_the_deletion_before_any_of_its_queries(method, url, empty, editor):
    add(empty, {"x/a.png": noise(1), "x/b.png": noise(2)})
    extract_all()
    pk, statuses = empty.images.first().pk, set()
    for last in count():
        queries, depth = count(), len(connection.savepoint_ids) + 1

        def delete_first(execute, sql, *rest, last=last, queries=queries, depth=depth):
            unlocked = len(connection.savepoint_ids) == depth and not sql.startswith(("RELEASE", "ROLLBACK"))
            if unlocked and next(queries) == last:
                Image.objects.all().delete()
                Collection.objects.all().delete()
            return execute(sql, *rest)

        with transaction.atomic():
            with connection.execute_wrapper(delete_first):
                statuses.add(getattr(editor, method)(url.format(pk), {"like": pk, "name": "x"}).status_code)
            transaction.set_rollback(True)
        if next(queries) <= last:
            break
    assert statuses == {404, 302 if method == "post" else 200}
