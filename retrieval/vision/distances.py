"""How two vectors of one descriptor are compared."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .picture import Floats


class Distance(Protocol):
    def __call__(self, queries: Floats, vectors: Floats) -> Floats:
        """(q, d) and (n, d) to (q, n): 0 for equal vectors, larger for less alike ones."""


@dataclass(frozen=True)
class Cosine:
    """1 - cosine, for vectors of unit length."""

    def __call__(self, queries: Floats, vectors: Floats) -> Floats:
        return np.maximum(1 - queries @ vectors.T, 0)
