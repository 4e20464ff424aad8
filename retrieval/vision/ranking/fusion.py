"""The direct distance from a query to pictures: one term for each thing that is compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..distances import Cosine
from ..method import Fusion, Method
from ..picture import Floats
from .ids import Ids
from .query import Example, Query
from .space import Space
from .whitening import unit

TEXT_SPACE = "siglip2"
COLOUR_SPACE = "palette"
# The weights of words and of picked colours, where the examples together weigh 1.
TEXT_WEIGHT = 1.2
COLOUR_WEIGHT = 1.0
# Words never meet a picture in SigLIP 2's space: a perfect caption stays about this far away.
TEXT_GAP = 0.8
# Whatever else is marked, a picture is at most this many times its distance from the main example.
MAIN_EXAMPLE_REACH = 4
# The examples' share in an expanded query.
EXAMPLE_SHARE = 0.25
# Beside words or colours, a picture is pushed away the harder, the nearer than this it is to an unwanted one.
UNWANTED_REACH = 0.85


def list_descriptors(method: Method, *, examples: bool, text: bool, colours: bool) -> list[str]:
    """The descriptors that a query compares: the method's for examples, and those for words and colours."""
    return list(dict.fromkeys(method.descriptors * examples + [TEXT_SPACE] * text + [COLOUR_SPACE] * colours))


@dataclass(eq=False)
class Term:
    """The distance, in one space, from what is wanted."""

    space: Space
    weight: float
    # Standardised vectors: the first `liked` are wanted, the others are not. With none wanted, the term is
    # the distance from the nearest unwanted one.
    examples: Floats
    liked: int
    # The distance of a perfect match.
    gap: float = 0.0

    def measure(self, vectors: Floats) -> Floats:
        """(m,) distances of stored vectors."""
        vectors = self.space.statistics.standardise(vectors)
        distances = self.space.descriptor.distance(self.examples, vectors) - self.gap
        if len(distances) == 1 or not self.liked:
            return distances.min(axis=0)
        nearest = distances[: self.liked].min(axis=0)
        distance = (nearest + distances[: self.liked].mean(axis=0)) / 2
        if self.liked < len(distances):
            distance *= 2 * nearest / (nearest + distances[self.liked :].min(axis=0) + 1e-12)
        return np.minimum(distance, MAIN_EXAMPLE_REACH * distances[0])

    def list_probes(self) -> list[Floats]:
        """What to ask an index for: the main example, and the mean of the wanted ones if there are more."""
        return [self.examples[0], unit(self.examples[: self.liked].mean(axis=0))][: self.liked]

    def expand(self, matches: Ids) -> "Term":
        """The distance from what the wanted examples and their best matches have in common."""
        found = self.space.statistics.standardise(self.space.vectors(matches)).mean(axis=0)
        example = EXAMPLE_SHARE * self.examples[: self.liked].mean(axis=0) + (1 - EXAMPLE_SHARE) * found
        if isinstance(self.space.descriptor.distance, Cosine):
            example = unit(example - self.space.statistics.whitening.centre)
        return Term(self.space, self.weight, example[None], 1)

    def measure_spread(self, sampled: Floats) -> tuple[float, float]:
        """The mean and deviation of the sample's distances.

        A tiny or uniform collection says nothing of scale, so both have floors, taken from
        the example's distance to the zero vector.
        """
        first = self.examples[:1]
        size = float(self.space.descriptor.distance(first, np.zeros_like(first))[0, 0]) - self.gap
        least = max(1 / (len(sampled) + 1), 0.01)
        mean = max(float(sampled.mean()), least * size, 1e-12)
        return mean, max(float(sampled.std()), least * mean)


def build_terms(query: Query, method: Method, spaces: Mapping[str, Space]) -> list[Term]:
    """A term for each of the method's descriptors, one for words and one for colours."""
    terms = []
    if examples := [*query.like, *query.unlike]:
        total = sum(method.weights.values())
        for name in method.descriptors:
            vectors = spaces[name].statistics.standardise(stack_examples(examples, name))
            terms.append(Term(spaces[name], method.weights[name] / total, vectors, len(query.like)))
    if query.text is not None:
        terms.append(Term(spaces[TEXT_SPACE], TEXT_WEIGHT, query.text[None], 1, TEXT_GAP))
    if query.colours is not None:
        terms.append(Term(spaces[COLOUR_SPACE], COLOUR_WEIGHT, query.colours[None], 1))
    if not any(term.liked for term in terms):
        raise ValueError("A query needs an example, words or colours.")
    return sorted(terms, key=lambda term: not term.liked)


def stack_examples(examples: Sequence[Example], name: str) -> Floats:
    return np.array([example[name] for example in examples], np.float32)


class Fused:
    """The terms' weighted sum, scaled so that a copy is at 0 and a typical picture at 1.

    A sum of z-scores differs only by a constant from a sum of distances divided by their
    deviations, and the latter keeps a copy at 0. Terms that want nothing are summed and scaled apart.
    """

    def __init__(self, terms: list[Term], fusion: Fusion, *, scan: bool) -> None:
        self.terms, self.fusion = terms, fusion
        self._scans = [term.space.scan(term.measure) for term in terms] if scan else None
        if self._scans is None:
            sampled = [term.measure(term.space.statistics.vectors) for term in terms]
        else:
            pairs = zip((term.space for term in terms), self._scans, strict=True)
            sampled = [found[space.rows(space.statistics.ids)] for space, found in pairs]
        spreads = np.array([term.measure_spread(found) for term, found in zip(terms, sampled, strict=True)])
        self.means, self.deviations = spreads.T
        factors = np.array([term.weight for term in terms])
        if fusion is Fusion.CALIBRATED:
            factors /= self.deviations
        self.wanted = np.array([term.liked > 0 for term in terms])
        typical = np.bincount(self.wanted, factors * self.means)[self.wanted.astype(int)]
        self.factors = (factors / typical).astype(np.float32)

    def term_distances(self, ids: Ids) -> Floats:
        """(terms, pictures) distances, before weighting."""
        if self._scans is None:
            return np.array([term.measure(term.space.vectors(ids)) for term in self.terms])
        pairs = zip(self.terms, self._scans, strict=True)
        return np.array([found[term.space.rows(ids)] for term, found in pairs])

    def distances(self, ids: Ids) -> Floats:
        weighted = self.factors[:, None] * self.term_distances(ids)
        if self.wanted.all():
            return weighted.sum(axis=0)
        push = np.maximum(UNWANTED_REACH / (weighted[~self.wanted].sum(axis=0) + 0.01) - 1, 0)
        return weighted[self.wanted].sum(axis=0) + push


def to_scores(distances: Floats) -> Floats:
    """Scaled distances as scores: 1 for a copy, 0.5 at half the typical distance, 0.2 at the typical."""
    return 1 / (1 + 4 * np.maximum(distances, 0) ** 2)
