from dataclasses import replace

import pytest

from retrieval.vision import descriptor, methods
from retrieval.vision.descriptor import Aspect
from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.method import Fusion, Method
from retrieval.vision.methods import AUTO_CHOICES, CLASSIC, all_methods, with_sliders
from retrieval.vision.papers import PAPER_METHODS


def test_every_descriptor_is_used_and_every_weight_names_a_descriptor():
    assert {name for method in all_methods().values() for name in method.weights} == set(DESCRIPTORS)
    assert {"classic", "dinov2", "siglip2", *(method.name for method in PAPER_METHODS)} <= set(all_methods())


def test_auto_falls_back_from_both_models_to_one_and_then_to_none():
    models = [{DESCRIPTORS[name].model for name in choice.weights} for choice in AUTO_CHOICES]
    assert models == [{"dinov2", "siglip2"}, {"dinov2"}, {None}]
    assert all(choice.name == "auto" and choice.rerank for choice in AUTO_CHOICES)


def test_each_aspect_weighs_what_its_slider_says():
    sliders = {Aspect.CONTENT: 2, Aspect.COLOUR: 1, Aspect.TEXTURE: 0.5, Aspect.SHAPE: 0}
    method = with_sliders(AUTO_CHOICES[0], sliders)
    for aspect, value in sliders.items():
        weights = [weight for name, weight in method.weights.items() if DESCRIPTORS[name].aspect is aspect]
        assert sum(weights) == pytest.approx(value)
    assert method.fusion is Fusion.CALIBRATED


def test_sliders_that_select_nothing_leave_the_method_as_it_is():
    assert with_sliders(CLASSIC, {Aspect.CONTENT: 1}) is CLASSIC
    assert with_sliders(CLASSIC, {}) is CLASSIC


@pytest.fixture
def novel(monkeypatch):
    """A descriptor registered after everything was imported."""
    monkeypatch.setattr(methods, "_registered", dict(methods._registered))
    descriptor.register(replace(DESCRIPTORS["hu"], name="novel"))
    yield
    del DESCRIPTORS["novel"]


def test_a_newly_registered_descriptor_gets_a_method_and_joins_its_slider(novel):
    assert all_methods()["novel"].weights == {"novel": 1}
    assert "novel" in with_sliders(CLASSIC, {Aspect.SHAPE: 1}).weights


def test_a_newly_registered_method_takes_no_other_away(novel):
    before = set(all_methods())
    methods.register(Method("mine", "Mine", "Saved", {"novel": 0.5, "hu": 0.5}))
    assert set(all_methods()) == before | {"mine"}


@pytest.mark.parametrize(("name", "weights"), [("hu", {"hu": 1}), ("auto", {"hu": 1}), ("new", {"none": 1})])
def test_a_method_with_a_taken_name_or_an_unknown_descriptor_is_refused(name, weights):
    with pytest.raises(ValueError, match=name):
        methods.register(Method(name, "", "", weights))


def test_a_descriptor_cannot_take_the_name_of_another():
    with pytest.raises(ValueError, match="already"):
        descriptor.register(replace(DESCRIPTORS["glcm"], name="hu"))
