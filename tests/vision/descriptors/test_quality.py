"""The descriptors and weights on real photographs, fused and scored here without the ranking code."""

import numpy as np
import pytest

from retrieval.vision.classic import CLASSIC_WEIGHTS
from retrieval.vision.decoding import decode
from retrieval.vision.method import Fusion
from retrieval.vision.papers import PAPER_METHODS
from tests.data import dataset
from tests.vision.descriptors.drawings import HAND_MADE

# P@20 and mAP on wang of an independent implementation, for methods that the papers define exactly.
EXACT = {
    "hsv-histogram": (0.558, 0.359),
    "diamond": (0.558, 0.357),
    "hu": (0.232, 0.224),
    "diamond-hu": (0.558, 0.357),
    "global-histogram": (0.563, 0.395),
    "block-histogram": (0.553, 0.367),
    "glcm": (0.439, 0.346),
}
# The least that is acceptable where the papers leave choices open.
FLOORS = {
    "cumulative-eoac": (0.6, 0.42),
    "wavelet-color-shape": (0.636, 0.41),
    "haar": (0.395, 0.293),
    "fcm-shape": (0.222, 0.158),
    "block-glcm": (0.63, 0.46),
    "block-haar-fcm": (0.593, 0.409),
}


@pytest.fixture(scope="module")
def measure():
    files = sorted(dataset("wang").glob("*/*"))
    pictures = (decode(file.read_bytes()) for file in files)
    rows = [[descriptor.extract(picture) for descriptor in HAND_MADE] for picture in pictures]
    others = ~np.eye(len(files), dtype=bool)
    categories = np.array([file.parent.name for file in files])
    relevant = (categories[:, None] == categories)[others].reshape(len(files), -1)
    distances = {}
    for descriptor, column in zip(HAND_MADE, zip(*rows, strict=True), strict=True):
        vectors = np.stack(column)
        if descriptor.standardised:
            vectors = np.clip((vectors - vectors.mean(axis=0)) / (3 * vectors.std(axis=0)), -1, 1)
        distances[descriptor.name] = descriptor.distance(vectors, vectors)[others].reshape(relevant.shape)

    def precision_and_map(weights, fusion):
        fused = sum(
            weight
            * distances[name]
            / (distances[name].std(axis=1, keepdims=True) if fusion is Fusion.CALIBRATED else 1)
            for name, weight in weights.items()
        )
        hits = np.take_along_axis(relevant, fused.argsort(axis=1), axis=1)
        precisions = hits.cumsum(axis=1) / np.arange(1, len(files))
        return np.array([precisions[:, 19].mean(), precisions.mean(axis=1, where=hits).mean()])

    return precision_and_map


def test_every_method_reaches_its_figures_on_wang(measure):
    found = {method.name: measure(method.weights, method.fusion) for method in PAPER_METHODS}
    assert found.keys() == EXACT.keys() | FLOORS.keys()
    for name, figures in EXACT.items():
        assert found[name] == pytest.approx(figures, abs=0.01), name
    for name, figures in FLOORS.items():
        assert (found[name] >= figures).all(), name
    assert (measure(CLASSIC_WEIGHTS, Fusion.CALIBRATED) >= (0.8, 0.62)).all()
