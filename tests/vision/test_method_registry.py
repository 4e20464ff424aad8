import runpy
from dataclasses import replace

import pytest

from retrieval.vision.descriptor import Aspect
from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.method import Fusion
from retrieval.vision.methods import AUTO_CHOICES, CLASSIC, METHODS, with_sliders
from retrieval.vision.papers import PAPER_METHODS


def test_every_descriptor_is_used_and_every_weight_names_a_descriptor():
    assert {name for method in METHODS.values() for name in method.weights} == set(DESCRIPTORS)
    assert {"classic", "dinov2", "siglip2", *(method.name for method in PAPER_METHODS)} <= set(METHODS)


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


def test_a_newly_registered_descriptor_gets_a_method_and_joins_its_slider(monkeypatch):
    monkeypatch.setitem(DESCRIPTORS, "novel", replace(DESCRIPTORS["hu"], name="novel"))
    with pytest.warns(RuntimeWarning, match="found in sys.modules"):
        methods = runpy.run_module("retrieval.vision.methods")
    assert methods["METHODS"]["novel"].weights == {"novel": 1}
    assert "novel" in methods["with_sliders"](CLASSIC, {Aspect.SHAPE: 1}).weights
