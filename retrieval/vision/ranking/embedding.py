"""All of a method's descriptors as one unit vector a picture."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..method import Method
from ..picture import Floats
from .fusion import stack_examples
from .ids import Ids
from .query import Example
from .space import BLOCK_ROWS, Space
from .whitening import Whitening


def embed(
    method: Method,
    spaces: Mapping[str, Space],
    examples: Sequence[Example],
    ids: Ids,
    view: Callable[[Whitening, Floats], Floats] = Whitening.kind,
) -> Floats:
    """A row for each example, then for each id, in which the descriptors' cosines add up by weight."""
    parts = []
    for name in method.descriptors:
        statistics, vectors = spaces[name].statistics, spaces[name].vectors(ids)
        if examples:
            vectors = np.vstack([stack_examples(examples, name), vectors])
        share = method.weights[name] / sum(method.weights.values())
        parts.append(view(statistics.whitening, statistics.standardise(vectors)) * share**0.5)
    return np.hstack(parts)


def unit_vectors(method: Method, spaces: Mapping[str, Space], ids: Ids) -> Floats:
    """One row for each of `ids`, which every space of the method must hold: the input of `classify`."""
    blocks = [embed(method, spaces, [], ids[at : at + BLOCK_ROWS]) for at in range(0, len(ids), BLOCK_ROWS)]
    return np.vstack(blocks) if blocks else np.empty((0, 1), np.float32)
