import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval.vision.method import Fusion, Method
from retrieval.vision.metrics import average_precision
from retrieval.vision.ranking import ArraySpace, Filter, Query, pool, rank
from retrieval.vision.ranking.ids import smallest
from retrieval.vision.ranking.whitening import unit
from tests.vision.ranking_world import MIXED, PLAIN, RERANKED, blobs, example, space, stored, world

every_method = pytest.mark.parametrize("method", [PLAIN, RERANKED, MIXED], ids=lambda method: method.name)


class Indexed(ArraySpace):
    """Shortlists as an index does: a little wrongly, and differently at each depth."""

    approximate = True

    def scan(self, measure):
        raise AssertionError("an indexed space was scanned")

    def nearest(self, query, count, allowed):
        ids = self.ids if allowed is None else allowed
        noise = np.random.default_rng(count).normal(0, 0.005, len(ids))
        return ids[np.argsort(noise - unit(query) @ self.vectors(ids).T)[:count]]


class IndexedExactly(ArraySpace):
    approximate = True


def test_raw_fusion_is_the_weighted_sum_of_distances():
    spaces = {"a": space("a", [[1], [0], [3]]), "b": space("b", [[0], [10], [0]])}
    query = Query([{"a": np.zeros(1), "b": np.zeros(1)}])
    assert rank(query, Method("", "", "", {"a": 0.6, "b": 0.4}), spaces, None).ids.tolist() == [0, 2, 1]
    assert rank(query, Method("", "", "", {"a": 1, "b": 0.01}), spaces, None).ids.tolist() == [1, 0, 2]


def test_calibrated_fusion_adds_z_scores():
    rng = np.random.default_rng(0)
    a, b = rng.random((200, 3)), 1000 * rng.random((200, 5))
    spaces = {"a": space("a", a), "b": space("b", b)}
    da, db = np.linalg.norm(a - a[0], axis=1), np.linalg.norm(b - b[0], axis=1)
    method = Method("", "", "", {"a": 0.7, "b": 0.3}, Fusion.CALIBRATED)
    expected = np.argsort(0.7 * (da - da.mean()) / da.std() + 0.3 * (db - db.mean()) / db.std())
    assert rank(Query([example(spaces, 0)]), method, spaces, None).ids.tolist() == expected.tolist()


def test_standardised_components_map_three_deviations_to_one():
    found = space("a", [[0, 100, 7], [2, 300, 7]], standardised=True)
    vectors = np.array([[2, 200, 7], [-50, 350, 7]], np.float32)
    assert found.statistics.standardise(vectors) == pytest.approx(np.array([[1 / 3, 0, 0], [-1, 0.5, 0]]))


@every_method
@pytest.mark.parametrize("size", [1, 2, 3, 20, 700])
def test_a_copy_comes_first_with_a_score_of_one(method, size):
    spaces = world(size)
    for id in range(0, size, max(size // 5, 1)):
        ranking = rank(Query([example(spaces, id)]), method, spaces, None)
        assert (ranking.ids[0], len(ranking.ids)) == (id, size)
        assert sorted(ranking.ids) == list(range(size))
        assert ranking.scores[0] == pytest.approx(1, abs=1e-4)
        assert (np.diff(ranking.scores) <= 0).all()
        assert ((ranking.scores[1:] >= 0) & (ranking.scores[1:] < 0.999)).all()


def test_a_near_copy_comes_first_even_in_a_crowd():
    spaces = world(600, categories=3, noise=0.5)
    rng = np.random.default_rng(0)
    for id in range(20):
        edited = unit(example(spaces, id)["dinov2"] + rng.normal(0, 0.04, 32).astype(np.float32))
        assert rank(Query([{"dinov2": edited}]), RERANKED, spaces, 5).ids[0] == id


@every_method
def test_nothing_to_rank_gives_an_empty_ranking(method):
    one = world(1)
    query = Query([example(one, 0)])
    for ranking in (
        rank(query, method, world(0), 10),
        rank(stored(one, 0), method, one, 10),
        rank(query, method, one, 10, Filter.from_ids(np.array([], np.int64))),
    ):
        assert (len(ranking.ids), len(ranking.scores)) == (0, 0)


@every_method
@pytest.mark.parametrize("size", [2, 31, 703])
def test_identical_pictures_come_in_the_order_of_their_keys(method, size):
    keys = np.random.default_rng(0).permutation(size)
    spaces = {name: space(name, np.tile(s.matrix, (size, 1)), keys=keys) for name, s in world(1).items()}
    ranking = rank(Query([example(spaces, 0)]), method, spaces, None)
    assert ranking.ids.tolist() == np.argsort(keys).tolist()
    assert ranking.scores == pytest.approx(1, abs=1e-4)


@every_method
def test_the_order_of_insertion_does_not_matter(method):
    spaces = world(2500)
    moved = np.random.default_rng(0).permutation(2500)
    shuffled = {name: space(name, s.matrix[moved], keys=s.keys[moved]) for name, s in spaces.items()}
    query = Query([example(spaces, 3)])
    expected = rank(query, method, spaces, 100).ids
    assert moved[rank(query, method, shuffled, 100).ids].tolist() == expected.tolist()


EXACT, INDEXED = world(3000), world(3000, Indexed)


@pytest.mark.parametrize("spaces", [EXACT, INDEXED], ids=["exact", "indexed"])
@given(st.sampled_from([PLAIN, RERANKED, MIXED]), st.integers(0, 3100), st.sampled_from([1, 2, 100]))
def test_a_page_is_the_start_of_the_whole_ranking_whatever_the_filter(spaces, method, count, step):
    query, allowed = stored(spaces, 0), Filter.from_ids(np.arange(0, 4000, step))
    whole, page = rank(query, method, spaces, 5000, allowed), rank(query, method, spaces, count, allowed)
    assert sorted(whole.ids) == list(range(step, 3000, step))
    assert len(page.ids) == min(count, len(whole.ids))
    assert page.ids.tolist() == whole.ids[:count].tolist()
    assert page.scores == pytest.approx(whole.scores[:count])
    assert (np.diff(page.scores) <= 0).all()


@pytest.mark.parametrize("kind", [ArraySpace, IndexedExactly])
@given(
    st.sampled_from([PLAIN, RERANKED, MIXED]),
    st.integers(1, 3100),
    st.sampled_from([lambda ids: ids % 3 != 1, lambda ids: ids % 10 != 0, lambda ids: ids % 10 > 4]),
)
def test_asking_a_broad_filter_ranks_as_listing_it_does(kind, method, count, allows):
    """The last two filters leave out the query's own category, and so all of its nearest."""
    spaces = world(3000, kind)
    query, only = stored(spaces, 0), Filter(allows, lambda: np.flatnonzero(allows(np.arange(3000))))
    listed = rank(query, method, spaces, count, only)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "CHECKING_COST", 100)
        asked = rank(query, method, spaces, count, only)
    assert allows(asked.ids).all()
    assert len(asked.ids) == len(listed.ids)
    # Deep in an index, a tier's edge may fall one picture further.
    depth = count if kind is ArraySpace else 20
    assert asked.ids[:depth].tolist() == listed.ids[:depth].tolist()


@pytest.mark.parametrize("kind", [ArraySpace, Indexed])
def test_a_broad_filter_is_never_listed_and_is_asked_about_few_pictures(kind):
    spaces, asked = world(40_000, kind), []

    def allows(ids):
        asked.append(len(ids))
        return ids % 7 > 0

    found = rank(stored(spaces, 1), RERANKED, spaces, 40, Filter(allows, pytest.fail))
    assert np.count_nonzero(found.ids % 7) == 40
    assert sum(asked) < 2000


def test_an_index_gives_nearly_the_exact_first_page():
    pages = [[rank(stored(s, id), RERANKED, s, 20).ids for s in (EXACT, INDEXED)] for id in range(10)]
    assert np.mean([np.isin(*pair) for pair in pages]) >= 0.97


def test_only_pictures_that_every_space_holds_are_ranked():
    full = world(30)
    spaces = {
        "dinov2": space("dinov2", full["dinov2"].matrix[:20]),
        "palette": space("palette", full["palette"].matrix[10:], ids=np.arange(10, 30)),
    }
    ranking = rank(Query([example(full, 12)], exclude=np.array([15, 99])), MIXED, spaces, 50)
    assert (ranking.ids[0], len(ranking.ids)) == (12, 9)
    assert sorted(ranking.ids) == [10, 11, 12, 13, 14, 16, 17, 18, 19]


def test_reranking_beats_plain_cosine_on_noisy_categories():
    vectors, labels = blobs(600, categories=20, noise=1.2)
    spaces = {"dinov2": space("dinov2", vectors)}

    def error(method):
        hits = [labels[rank(stored(spaces, id), method, spaces, None).ids] == labels[id] for id in range(40)]
        return 1 - np.mean([average_precision(found, 29) for found in hits])

    assert error(RERANKED) < 0.7 * error(PLAIN)


def test_a_query_that_asks_for_nothing_is_refused():
    with pytest.raises(ValueError, match="needs an example"):
        rank(Query(), PLAIN, world(3), 3)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 3))), st.none() | st.integers(0, 40))
def test_the_smallest_come_by_value_then_key_then_place(pairs, count):
    values, keys = np.array(pairs).reshape(-1, 2).T
    expected = sorted(range(len(pairs)), key=pairs.__getitem__)[:count]
    assert smallest(values.astype(np.float32), keys.astype(np.uint64), count).tolist() == expected


@given(st.sets(st.integers(1, 10**6), min_size=1).map(sorted), st.data())
def test_rows_are_found_for_few_ids_and_for_many(held, data):
    wanted = data.draw(st.lists(st.sampled_from(held)))
    found = ArraySpace(None, np.array(held), None, None).rows(np.array(wanted, np.int64))
    assert found.tolist() == list(map(held.index, wanted))
