from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from retrieval.errors import UserError
from retrieval.vision.descriptors.hsv_bins import PERCEPTUAL, UNIFORM
from retrieval.vision.descriptors.palette import SWATCHES, from_colours
from retrieval.vision.picture import Picture
from tests.vision.descriptors.drawings import BLUE, GREEN, RED, clouds, describe, distance, flat

# Hue varies slowest: 16 bins for each 22.5 degrees, or 9 for each of the eight ranges.
UNIFORM_RED, UNIFORM_BLUE = 15, 10 * 16 + 15
PERCEPTUAL_RED, PERCEPTUAL_GREEN, PERCEPTUAL_BLUE = 1 * 9 + 8, 3 * 9 + 8, 5 * 9 + 8


def filled(vector):
    return {int(place): pytest.approx(vector[place]) for place in np.flatnonzero(vector)}


def exact_hsv(red, green, blue):
    most, spread = max(red, green, blue), max(red, green, blue) - min(red, green, blue)
    start, rise = (
        (0, green - blue) if most == red else (120, blue - red) if most == green else (240, red - green)
    )
    return (start + Fraction(60 * rise, spread or 1)) % 360, Fraction(spread, most or 1), Fraction(most, 255)


@pytest.mark.parametrize("bins", [UNIFORM, PERCEPTUAL])
@given(colour=st.tuples(*[st.integers(0, 255)] * 3))
@example(colour=(200, 75, 0))  # hue 22.5
@example(colour=(100, 80, 80))  # saturation 0.2
@example(colour=(51, 51, 51))  # value 0.2
@example(colour=(137, 133, 141))  # hue 270, nearly grey
@example(colour=(255, 0, 1))  # the last hue
def test_bins_agree_with_exact_arithmetic_even_on_their_edges(bins, colour):
    axes = zip(exact_hsv(*colour), (bins.hue, bins.saturation, bins.value), strict=True)
    place = [sum(level >= Fraction(str(edge)) for edge in edges) for level, edges in axes]
    assert bins.assign(Picture(flat(colour, 1, 1))) == np.ravel_multi_index(place, bins.shape, mode="wrap")


@pytest.mark.parametrize("bins", [UNIFORM, PERCEPTUAL])
def test_each_bin_holds_the_colour_it_is_drawn_in(bins):
    found = bins.assign(Picture(bins.colours().reshape(8, -1, 3))).reshape(bins.shape)
    # Eight bits cannot tell the hues of the darkest bins apart.
    assert (found == np.arange(bins.size).reshape(bins.shape))[..., 1:].all()


def test_histograms_give_each_colours_share():
    rgb = flat(BLUE)
    rgb[:3] = RED
    assert filled(describe("hsv-histogram", rgb)) == {UNIFORM_RED: 0.25, UNIFORM_BLUE: 0.75}
    assert filled(describe("global-histogram", rgb)) == {PERCEPTUAL_RED: 0.25, PERCEPTUAL_BLUE: 0.75}


def test_a_large_picture_gains_no_colours_by_being_reduced():
    rgb = flat(BLUE, 384, 384)
    rgb[:, ::3] = RED
    assert filled(describe("hsv-histogram", rgb)).keys() == {UNIFORM_RED, UNIFORM_BLUE}


def test_the_diamond_parts_the_centre_from_the_corners():
    rgb = flat(RED, 4, 4)
    rgb[::3, ::3] = BLUE
    assert filled(describe("diamond", rgb)) == {UNIFORM_RED: 75, 256 + UNIFORM_BLUE: 25}
    assert distance("diamond", rgb, flat(RED, 4, 4)) == pytest.approx(0.2 * 25 * 2**0.5)
    assert distance("diamond", rgb, flat(BLUE, 4, 4)) == pytest.approx(0.8 * 75 * 2**0.5)


def test_the_diamond_covers_half_of_an_oblong_picture():
    assert describe("diamond", flat(RED, 250, 384))[UNIFORM_RED] == pytest.approx(50, abs=0.5)


def test_blocks_are_counted_row_by_row():
    rgb = flat(RED, 9, 12)
    rgb[:3, 8:] = GREEN
    expected = {72 * block + (PERCEPTUAL_GREEN if block == 2 else PERCEPTUAL_RED): 1 for block in range(9)}
    assert filled(describe("block-histogram", rgb)) == expected


def test_the_cumulative_histogram_finds_neighbouring_hues_more_alike():
    orange = (255, 128, 0)
    assert describe("cumulative-histogram", clouds(0))[-1] == pytest.approx(1)
    assert distance("cumulative-histogram", flat(RED), flat(orange)) == pytest.approx(1)
    assert distance("cumulative-histogram", flat(RED), flat(BLUE)) == pytest.approx(10**0.5)


@pytest.mark.parametrize("name", ["hsv-histogram", "diamond", "global-histogram"])
def test_turning_a_picture_leaves_its_histogram_alone(name):
    rgb = clouds(3, 64, 96)
    assert distance(name, rgb, np.rot90(rgb)) == 0


def test_picked_colours_give_the_palette_of_a_picture_made_of_them():
    rgb = flat(SWATCHES["sky"], 16, 16)
    rgb[12:] = SWATCHES["tan"]
    picked = from_colours([(SWATCHES["sky"], 30), (SWATCHES["tan"], 10), (SWATCHES["red"], 0)])
    np.testing.assert_allclose(picked, describe("palette", rgb), atol=1e-4)


def test_a_colour_near_a_swatch_is_matched_to_that_swatch():
    picked = np.stack([from_colours([(colour, 1)]) for colour in SWATCHES.values()])
    seen = np.stack([describe("palette", flat(np.add(colour, (5, -4, 3)))) for colour in SWATCHES.values()])
    assert (seen @ picked.T).argmax(axis=1).tolist() == list(range(len(SWATCHES)))


@pytest.mark.parametrize("weights", [[], [0], [2, -1], [float("nan")], [float("inf"), 1]])
def test_colours_without_sensible_proportions_are_refused(weights):
    with pytest.raises(UserError, match="at least one colour"):
        from_colours([(RED, weight) for weight in weights])


def test_subject_colour_looks_past_a_plain_backdrop():
    on_blue, on_green = flat(BLUE, 96, 96), flat(GREEN, 96, 96)
    on_blue[20:76, 20:76] = on_green[20:76, 20:76] = clouds(4, 56, 56)
    assert distance("subject-color", on_blue, on_green) < distance("palette", on_blue, on_green) / 2
