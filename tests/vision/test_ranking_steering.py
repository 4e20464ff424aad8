"""Several examples, words, colours, regions, and the reasons for a match."""

import numpy as np
import pytest

from retrieval.vision.descriptor import Aspect
from retrieval.vision.method import Fusion, Method
from retrieval.vision.ranking import Filter, Query, explain, list_descriptors, rank, unit_vectors
from retrieval.vision.ranking.whitening import unit
from tests.vision.ranking_world import MIXED, PLAIN, RERANKED, blobs, example, space, stored, world

both = pytest.mark.parametrize("method", [PLAIN, RERANKED], ids=lambda method: method.name)


def test_needs_names_each_space_once():
    method = Method("", "", "", {"dinov2": 1, "siglip2": 1, "hu": 0})
    assert method.descriptors == ["dinov2", "siglip2"]
    assert list_descriptors(method, examples=True, text=True, colours=True) == [
        "dinov2",
        "siglip2",
        "palette",
    ]
    assert list_descriptors(method, examples=False, text=False, colours=True) == ["palette"]


@both
def test_two_unrelated_examples_bring_both_of_their_kinds(method):
    spaces = world(300, noise=0.5)
    found = rank(stored(spaces, 0, 1), method, spaces, 58).ids
    assert sorted(found % 10) == [0] * 29 + [1] * 29


@both
@pytest.mark.parametrize(("unwanted", "wanted"), [(0, 1), (1, 0)])
def test_less_like_this_settles_an_ambiguous_query(method, unwanted, wanted):
    spaces = world(300, noise=0.5)
    vectors = spaces["dinov2"].matrix
    between = {"dinov2": unit(vectors[0::10].mean(axis=0) + vectors[1::10].mean(axis=0))}
    found = rank(Query([between], [example(spaces, unwanted)]), method, spaces, 20).ids
    assert set(found % 10) == {wanted}


@both
def test_a_copy_of_the_main_example_stays_first_among_many_examples(method):
    spaces = world(300)
    query = Query([example(spaces, id) for id in (0, 1, 11, 21, 31)], exclude=np.array([1, 11, 21, 31]))
    assert rank(query, method, spaces, 3).ids[0] == 0


@pytest.fixture
def captioned():
    """Picture n is of kind n % 10 to DINOv2, and of kind n % 3 to SigLIP 2, where words are far from all."""
    spaces = world(300, noise=0.5)
    vectors, _ = blobs(300, categories=3, noise=0.5, seed=5)
    spaces["siglip2"] = space("siglip2", vectors)
    return spaces, 0.15 * unit(vectors[2::3].mean(axis=0))


def test_words_alone_need_only_their_own_space(captioned):
    spaces, text = captioned
    ranking = rank(Query(text=text), RERANKED, {"siglip2": spaces["siglip2"]}, 100)
    assert set(ranking.ids % 3) == {2}
    assert ranking.scores[0] > 0.5


@both
def test_words_and_a_picture_find_what_matches_both(captioned, method):
    spaces, text = captioned
    found = rank(stored(spaces, 0, text=text), method, spaces, 10).ids
    assert set(found % 30) == {20}


def test_picked_colours_are_compared_with_the_palette():
    spaces = {"palette": space("palette", [[1, 0], [0.5, 0.5], [0, 1]])}
    assert rank(Query(colours=np.array([0.2, 0.8], np.float32)), PLAIN, spaces, 3).ids.tolist() == [2, 1, 0]


def test_a_region_finds_its_source_though_it_looks_like_another_kind():
    spaces = world(600, noise=0.5, size=128)
    vectors = spaces["dinov2"].matrix
    for source in range(0, 200, 10):
        part = unit(
            0.8 * vectors[source] + unit(vectors[1::10].mean(axis=0)) - 0.5 * vectors[::10].mean(axis=0)
        )
        direct = np.argsort(-vectors @ part)
        crowd = Filter.from_ids(np.sort([source, *direct[direct != source][:25]]))
        assert direct[0] != source
        assert rank(Query([{"dinov2": part}], region=True), RERANKED, spaces, 5, crowd).ids[0] == source


def test_an_explanation_names_the_aspect_in_which_a_picture_matches():
    spaces = world(200)
    query = Query([{"dinov2": example(spaces, 1)["dinov2"], "palette": example(spaces, 2)["palette"]}])
    same_content, same_colour = (each.aspects for each in explain(query, MIXED, spaces, np.array([1, 2])))
    assert same_content[Aspect.CONTENT].likeness == pytest.approx(1)
    assert same_colour[Aspect.COLOUR].likeness == pytest.approx(1)
    assert same_content[Aspect.CONTENT].share > 0.5 > same_colour[Aspect.CONTENT].share
    assert sum(part.share for part in same_content.values()) == pytest.approx(1)
    assert explain(query, MIXED, spaces, np.array([], np.int64)) == []


def test_unit_vectors_weigh_descriptors_whatever_their_scale():
    spaces = world(5000)
    spaces["palette"] = space("palette", 1000 * spaces["palette"].matrix)
    method = Method("", "", "", {"dinov2": 3, "palette": 1}, Fusion.CALIBRATED)
    vectors = unit_vectors(method, spaces, np.arange(5000))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-4)
    assert (vectors[:, -6:] ** 2).sum(axis=1).mean() == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize("method", [PLAIN, RERANKED, MIXED], ids=lambda method: method.name)
@pytest.mark.parametrize("only", [None, Filter.from_ids(np.arange(0, 1500, 2))], ids=["all", "filtered"])
@pytest.mark.parametrize(
    "ask",
    [
        lambda spaces: stored(spaces, 0),
        lambda spaces: stored(spaces, 0, region=True),
        lambda spaces: stored(spaces, 0, 10, unlike=[1]),
        lambda spaces: stored(spaces, unlike=[1], colours=example(spaces, 1)["palette"]),
    ],
    ids=["example", "region", "marks", "colours"],
)
def test_an_explanation_adds_up_to_the_score_at_any_depth(method, only, ask):
    spaces = world(1500)
    ranking = rank(ask(spaces), method, spaces, 700, only)
    for places in (slice(None), slice(7, 8), slice(650, 651)):
        found = explain(ask(spaces), method, spaces, ranking.ids[places], only)
        assert [each.score for each in found] == pytest.approx(ranking.scores[places], abs=1e-5)


def test_an_explanation_tells_a_pictures_own_likeness_from_its_neighbours_part():
    spaces = world(300)
    plain = rank(stored(spaces, 0), PLAIN, spaces, 100)
    alone, together = (explain(stored(spaces, 0), each, spaces, plain.ids) for each in (PLAIN, RERANKED))
    assert [each.direct for each in together] == pytest.approx(plain.scores, abs=1e-5)
    assert {each.neighbours for each in alone} == {0}
    assert min(each.neighbours for each in together) < 0 < max(each.neighbours for each in together)


@both
@pytest.mark.parametrize("asked", ["colours", "text"])
def test_less_like_this_steers_a_search_by_colours_or_words(captioned, method, asked):
    spaces, text = captioned
    wish = {asked: {"colours": np.full(6, 0.5, np.float32), "text": text}[asked]}
    before = rank(Query(**wish), method, spaces, 30).ids
    kind = np.bincount(before % 10).argmax()
    marked, *alike = before[before % 10 == kind]
    query = stored(spaces, unlike=[marked], **wish)
    after = rank(query, method, spaces, 30).ids
    assert kind not in after % 10
    assert np.isin(before[before % 10 != kind], after).mean() > 0.8
    assert all(each.unwanted < 0 for each in explain(query, method, spaces, np.array(alike)))
