"""The real models, for tests that need them."""

import pytest

from retrieval.errors import ModelUnavailableError
from retrieval.vision.encoders import MODELS


def prepared(name):
    """The model, ready for use; skips the test where it cannot be had."""
    try:
        MODELS[name].prepare()
    except ModelUnavailableError as error:
        pytest.skip(str(error))
    return MODELS[name]
