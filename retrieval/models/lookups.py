"""The lookup `among`: as `in`, for any number of ids."""

import json
from typing import Any

from django.db import models


@models.ForeignObject.register_lookup
@models.IntegerField.register_lookup
class Among(models.Lookup):
    """Passes the ids as one parameter, so they need no batches and Django does no work for each."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} IN (SELECT value FROM json_each(%s))", [*parameters, json.dumps(list(self.rhs))]

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} = ANY(%s::bigint[])", [*parameters, list(self.rhs)]
