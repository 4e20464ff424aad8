"""Settings as people type them, in a query string, a form or a command line."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from retrieval.errors import UserError


class Options(BaseModel):
    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validates what a person typed, or raises UserError. Blank values count as not given."""
        given = {name: value for name, value in values.items() if value not in (None, "", [])}
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            raise UserError(f"{first['loc'][0]}: {first['msg']}.") from error
