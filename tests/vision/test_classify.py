import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval.vision.classify import NONE, clusters, mislabel_scores, suggest
from tests.vision.ranking_world import blobs

# The larger size is past the point where neighbours come from an index.
sizes = pytest.mark.parametrize(("count", "categories"), [(400, 10), (6000, 200)])


@sizes
def test_a_few_labels_a_category_are_enough_for_right_suggestions(count, categories):
    vectors, truth = blobs(count, categories, noise=0.7)
    truth = 7 * truth + 3
    labels = np.where(np.arange(count) < 3 * categories, truth, NONE)
    found = suggest(vectors, labels)
    assert (found.labels == truth)[labels == NONE].mean() > 0.97
    assert (found.labels[labels != NONE] == NONE).all()


def test_unlabelled_pictures_make_suggestions_better_than_the_nearest_label():
    vectors, truth = blobs(600, noise=1.2)
    found = suggest(vectors, np.where(np.arange(600) < 10, truth, NONE)).labels
    nearest = (vectors @ vectors[:10].T).argmax(axis=1)
    assert (found != truth)[10:].mean() < 0.5 * (nearest != truth)[10:].mean()


def test_a_category_may_hold_several_unrelated_kinds():
    vectors, kinds = blobs(400, noise=0.6)
    truth = (kinds > 0).astype(np.int64)
    assert (suggest(vectors, np.where(np.arange(400) < 20, truth, NONE)).labels == truth)[20:].mean() > 0.98


def test_pictures_of_a_category_that_nobody_named_get_low_confidence():
    vectors, truth = blobs(300, noise=0.6)
    found = suggest(vectors, np.where((np.arange(300) < 50) & (truth < 5), truth, NONE))
    assert np.median(found.confidence[50:][truth[50:] < 5]) > 0.8
    assert found.confidence[truth >= 5].max() < 0.5


@sizes
def test_changed_labels_are_the_most_suspect_and_their_true_category_is_named(count, categories):
    vectors, truth = blobs(count, categories, noise=0.7)
    changed = np.random.default_rng(0).permutation(count)[: count // 20]
    labels = truth.copy()
    labels[changed] = (truth[changed] + 1) % categories
    found = mislabel_scores(vectors, labels)
    assert np.isin(changed, np.argsort(-found.suspicion)[: count // 10]).mean() > 0.97
    assert (found.likelier == truth)[changed].mean() > 0.97
    assert np.median(found.suspicion[changed]) > 0.5 > np.median(found.suspicion)


@sizes
def test_clusters_are_pure_few_and_hold_most_pictures(count, categories):
    vectors, truth = blobs(count, categories, noise=0.6)
    groups = clusters(vectors)
    grouped = np.concatenate(groups)
    assert len(set(grouped)) == len(grouped) > 0.8 * count
    assert sum(np.bincount(truth[rows]).max() for rows in groups) > 0.98 * len(grouped)
    assert len(groups) < 3 * categories
    assert list(map(len, groups)) == sorted(map(len, groups), reverse=True)


@given(st.lists(st.integers(NONE, 3), max_size=25), st.sampled_from(["varied", "identical", "zero"]))
def test_any_small_collection_gets_well_formed_answers(labels, kind):
    labels = np.array(labels, np.int64)
    vectors, _ = blobs(len(labels), *{"varied": (3, 1), "identical": (1, 0), "zero": (1, 0)}[kind])
    vectors *= kind != "zero"
    suggested, suspect = suggest(vectors, labels), mislabel_scores(vectors, labels)
    for scores in (suggested.confidence, suspect.suspicion):
        assert scores.shape == labels.shape
        assert ((scores >= 0) & (scores <= 1)).all()
    assert {*suggested.labels, *suspect.likelier} <= {*labels, NONE}
    assert ((suggested.labels != NONE) == ((labels == NONE) & (labels != NONE).any())).all()
    assert not suspect.suspicion[labels == NONE].any()
    assert (suspect.likelier != labels)[labels != NONE].all()
    assert all(len(rows) > 1 for rows in clusters(vectors))
