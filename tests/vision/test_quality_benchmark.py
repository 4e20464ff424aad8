from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.quality import held_out, measures
from benchmarks.quality.__main__ import main
from benchmarks.quality.edits import near_copy
from benchmarks.quality.sets import LabelledSet
from retrieval.vision.methods import AUTO_CHOICES, CLASSIC, all_methods
from tests.data import dataset


@pytest.fixture(scope="module")
def wang(tmp_path_factory):
    """The first eight photographs of each category."""
    folder = tmp_path_factory.mktemp("wang")
    for category in dataset("wang").iterdir():
        (folder / category.name).mkdir()
        for path in sorted(category.iterdir())[:8]:
            (folder / category.name / path.name).write_bytes(path.read_bytes())
    return LabelledSet(folder, tmp_path_factory.mktemp("vectors"))


def test_classic_beats_a_histogram_on_real_photographs(wang):
    classic, histogram = (
        measures.leave_one_out(wang, m, wang.ids) for m in (CLASSIC, all_methods()["hsv-histogram"])
    )
    assert classic.map > histogram.map + 0.15


def test_an_edited_photograph_finds_its_source_first(wang):
    assert measures.source_found(wang, CLASSIC, near_copy, 1) == 1


def test_marking_results_improves_the_rest(wang):
    before, after = measures.feedback(wang, CLASSIC, wang.ids)
    assert after > before


def test_vectors_come_from_the_cache_on_a_second_run(wang):
    first = wang.spaces(CLASSIC)["palette"].matrix
    (kept,) = wang.cache.glob(f"{wang.name}.palette.*")
    written = kept.stat().st_mtime_ns
    again = LabelledSet(wang.paths[0].parent.parent, wang.cache).spaces(CLASSIC)["palette"].matrix
    assert np.array_equal(first, again)
    assert kept.stat().st_mtime_ns == written


def test_a_folder_without_categories_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main([str(tmp_path), "--cache", str(tmp_path)])
    assert "fewer than two category folders" in capsys.readouterr().err


def test_reranking_is_no_worse_than_cosine_among_forty_photographs(dinov2, wang, monkeypatch):
    monkeypatch.setattr(measures, "SMALL_DRAWS", 6)
    plain, auto = (measures.among_forty(wang, m) for m in (all_methods()["dinov2"], AUTO_CHOICES[1]))
    assert auto >= plain


def test_a_set_has_no_say_in_the_parameters_that_it_is_measured_with(monkeypatch):
    """Wang alone prefers the second value, and so strongly that the choice by all the sets follows it."""
    errors = {"wang": (0.065, 0.0001), "grocery": (0.196, 0.3), "mpeg7": (0.129, 0.2)}
    monkeypatch.setattr(held_out, "GRID", {"DAMPING": (0, 1)})
    monkeypatch.setattr(held_out, "measure_error", lambda data, choice, _: errors[data.name][choice[0]])
    rows = list(held_out.leave_sets_out([SimpleNamespace(name=name) for name in errors], 1))
    assert [row[1] for row in rows] == ["0", "1", "1", "", "1"]
    assert rows[0][2:] == pytest.approx([0.935, 1])
