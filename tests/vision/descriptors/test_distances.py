import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from retrieval.vision.distances import BLOCK_NUMBERS, Euclidean


@given(st.integers(0, 4), st.integers(0, 40), st.integers(1, 70), st.sampled_from([np.float32, np.float64]))
def test_euclidean_agrees_with_scipy_for_any_size_type_and_layout(queries, count, size, kind):
    rows = np.random.default_rng(size).normal(size=(queries + count, 2 * size)).astype(kind)[:, ::2]
    found = Euclidean()(rows[:queries], rows[queries:])
    assert (found.shape, found.dtype) == ((queries, count), np.float32)
    np.testing.assert_allclose(found, cdist(rows[:queries], rows[queries:]), atol=1e-5)


def test_parts_are_weighted_across_several_blocks():
    rows = np.random.default_rng(0).random((BLOCK_NUMBERS // 64 * 2 + 5, 64), np.float32)
    expected = 0.8 * cdist(rows[:2, :32], rows[:, :32]) + 0.2 * cdist(rows[:2, 32:], rows[:, 32:])
    np.testing.assert_allclose(Euclidean(parts=(0.8, 0.2))(rows[:2], rows), expected, rtol=1e-5)


def test_a_tiny_difference_between_large_vectors_is_kept():
    rows = np.float32([[1000, 0], [1000, 1e-12]])
    assert Euclidean()(rows[:1], rows)[0] == pytest.approx([0, 1e-12], rel=1e-6, abs=0)


def test_a_scan_needs_far_less_memory_than_the_vectors():
    rows = np.zeros((50_000, 128), np.float32)
    Euclidean()(rows[:1], rows[:1])
    tracemalloc.start()
    Euclidean(parts=(0.8, 0.2))(rows[:1], rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < rows.nbytes / 20


def test_vectors_of_different_sizes_are_not_compared():
    with pytest.raises(ValueError, match="3 and 4 numbers"):
        Euclidean()(np.zeros((1, 3), np.float32), np.zeros((2, 4), np.float32))
