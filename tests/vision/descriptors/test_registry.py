from concurrent.futures import ThreadPoolExecutor

import numpy as np
from hypothesis import example, given, settings

from retrieval.vision.classic import CLASSIC_WEIGHTS
from retrieval.vision.descriptor import Aspect
from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.picture import Picture
from tests.vision.descriptors.drawings import HAND_MADE, awkward_pictures, clouds, flat


@settings(max_examples=150)
@given(awkward_pictures())
@example(Picture(flat(0, 1, 1)))
@example(Picture(flat(255, 1, 384)))
@example(Picture(flat(128, 384, 1)))
def test_every_picture_gives_finite_vectors_of_the_declared_size(picture):
    for descriptor in HAND_MADE:
        vector = descriptor.extract(picture)
        assert (vector.shape, vector.dtype) == ((descriptor.size,), np.float32), descriptor.name
        assert np.isfinite(vector).all(), descriptor.name


def test_vectors_are_the_same_under_threads_and_in_any_order():
    pixels = [clouds(seed, 200 + seed, 384 - seed) for seed in range(8)]
    alone = [descriptor.extract(Picture(rgb)).tobytes() for rgb in pixels for descriptor in HAND_MADE]
    jobs = [(descriptor, picture) for picture in map(Picture, pixels) for descriptor in HAND_MADE]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda job: job[0].extract(job[1]).tobytes(), reversed(jobs)))
    assert together[::-1] == alone


def test_a_copy_is_at_no_distance_and_another_picture_is_further():
    pictures = [Picture(clouds(seed)) for seed in (1, 1, 2)]
    for descriptor in HAND_MADE:
        vectors = np.stack([descriptor.extract(picture) for picture in pictures])
        [[copy, other]] = descriptor.distance(vectors[:1], vectors[1:])
        assert copy == 0 < other, descriptor.name


def test_classic_has_a_descriptor_for_each_slider_that_needs_no_model():
    assert {DESCRIPTORS[name].aspect for name in CLASSIC_WEIGHTS} == set(Aspect) - {Aspect.CONTENT}
