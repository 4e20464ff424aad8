import pytest
from django.db import connection, transaction

from retrieval.models import Category
from retrieval.services.installation import startup


@pytest.mark.django_db(transaction=True)
def test_migrations_can_alter_a_table_whose_rows_they_changed(empty):
    with startup._migration_transaction(), connection.cursor() as cursor:
        Category.objects.create(collection=empty, name="cat", key="cat")
        cursor.execute("ALTER TABLE retrieval_category ADD COLUMN rank integer DEFAULT 7")
        cursor.execute("SELECT rank FROM retrieval_category")
        assert cursor.fetchall() == [(7,)]
        transaction.set_rollback(True)
