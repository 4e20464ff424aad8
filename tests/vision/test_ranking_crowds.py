"""What a crowd must not do: bury a lone right answer, or, as copies, fill the sample or the graph."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval.vision.ranking import Query, crowds, rank
from retrieval.vision.ranking.statistics import SAMPLE_SIZE
from retrieval.vision.ranking.whitening import unit
from tests.vision.ranking_world import MIXED, PLAIN, RERANKED, blobs, space, stored, world

COPIES = 2100
copies = pytest.mark.parametrize("noise", [0, 0.01], ids=["same bytes", "nearly the same"])


def add_copies(spaces, vectors, noise):
    rng, crowded = np.random.default_rng(0), {}
    for name, vector in vectors.items():
        added = vector + rng.normal(0, noise, (COPIES, len(vector)))
        keys = rng.integers(2**64, size=COPIES, dtype=np.uint64) if noise else np.ones(COPIES, np.uint64)
        matrix = np.vstack([spaces[name].matrix, unit(added) if name == "dinov2" else added])
        crowded[name] = space(name, matrix, keys=np.concatenate([spaces[name].keys, keys]))
    return crowded


@pytest.mark.parametrize("seed", range(5))
def test_a_lone_answer_in_eighth_place_is_not_buried_by_a_crowd(seed):
    (query, *vectors), _ = blobs(150, categories=2, noise=1.5, size=16, seed=seed)
    cosine = np.sort(vectors @ query)[-8:-6].mean()
    # Nearer than all but seven, but on the side of the other crowd.
    away = np.mean(vectors[::2], axis=0)
    away = unit(away - away @ query * query)
    spaces = {"dinov2": space("dinov2", [*vectors, cosine * query + (1 - cosine**2) ** 0.5 * away])}
    plain, reranked = (rank(Query([{"dinov2": query}]), m, spaces, None).ids for m in (PLAIN, RERANKED))
    assert plain[7] == 149
    assert 149 in reranked[:25]


@copies
def test_copies_take_one_place_in_the_sample(noise):
    spaces = world(600)
    crowded = add_copies(spaces, {"dinov2": unit(np.ones(32)), "palette": np.full(6, 2)}, noise)
    for each in crowded.values():
        assert sorted(each.statistics.ids)[:-1] == list(range(600))
    for id in range(5):
        before, after = (rank(stored(each, id), MIXED, each, 50) for each in (spaces, crowded))
        assert np.isin(before.ids, after.ids).mean() > 0.9
        assert after.scores == pytest.approx(before.scores, abs=0.05)


@pytest.mark.parametrize("size", [1, 2, 8, 64])
def test_a_sample_without_copies_is_left_whole(size):
    found = space("palette", np.random.default_rng(0).normal(size=(3000, size)))
    assert found.statistics.ids.tolist() == np.argsort(found.keys)[:SAMPLE_SIZE].tolist()


@copies
def test_copies_beside_the_query_take_one_place_in_the_graph(noise):
    spaces = world(600, categories=20, noise=1.2)
    for id in range(3):
        neighbour = rank(stored(spaces, id), PLAIN, spaces, 3).ids[2]
        crowded = add_copies(spaces, {"dinov2": spaces["dinov2"].matrix[neighbour]}, noise)
        before = rank(stored(spaces, id), RERANKED, spaces, 30).ids
        after = rank(stored(crowded, id), RERANKED, crowded, None).ids
        assert np.isin(before, after[after < 600][:30]).mean() > 0.9
        assert rank(stored(crowded, id), RERANKED, crowded, 40).ids.tolist() == after[:40].tolist()


@given(st.lists(st.integers(0, 11), max_size=40), st.integers(1, 12))
def test_each_copy_is_traced_to_its_first_occurrence(kinds, most):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(crowds, "BLOCK", 7)
        found = crowds.find_originals(np.eye(12, dtype=np.float32)[kinds], most, 0)
    within = [kind for end, kind in enumerate(kinds, 1) if len(set(kinds[:end])) <= most]
    assert found.tolist() == list(map(kinds.index, within))
