import numpy as np
import pytest
from hypothesis import example, given
from skimage import data

from retrieval.vision.descriptors.hsv_bins import PERCEPTUAL, UNIFORM
from retrieval.vision.illustrations import ILLUSTRATIONS
from retrieval.vision.illustrations.canvas import REGION_INKS
from retrieval.vision.picture import Picture
from tests.vision.descriptors.drawings import BLUE, RED, awkward_pictures, clouds, flat


def draw(name, rgb):
    return ILLUSTRATIONS[name].draw(Picture(rgb))


def where(drawing, colour):
    """The rows and columns that are painted in a colour, as parts of the height and width."""
    return (np.argwhere((drawing[..., :3] == colour).all(axis=2)) / drawing.shape[:2]).T


def drawn_as(bins, colour):
    return bins.colours()[bins.assign(Picture(flat(colour, 1, 1))).item()]


@given(awkward_pictures())
@example(Picture(flat(0, 1, 1)))
def test_every_picture_can_be_illustrated(dinov2, picture):
    for name, illustration in ILLUSTRATIONS.items():
        drawing = illustration.draw(picture)
        height, width, channels = drawing.shape
        assert drawing.dtype == np.uint8, name
        assert channels in (3, 4), name
        assert 0 < min(height, width) <= max(height, width) <= 480, name


@pytest.mark.parametrize("left", [40, 220])
def test_attention_lights_up_the_subject_wherever_it_is(dinov2, left):
    rgb = flat(235, 256, 384)
    rgb[70:190, left : left + 120] = data.astronaut()[20:260:2, 110:350:2]
    drawing = draw("attention", rgb)
    subject, empty = (
        np.s_[100:220, start + 20 : start + 130] for start in (left * 5 // 4, 325 - left * 5 // 4)
    )
    warmth = drawing[..., 0].astype(int) - drawing[..., 2]
    assert warmth[subject].mean() > warmth[empty].mean() + 40


def test_the_diamond_keeps_the_centre_and_dims_the_corners():
    drawing = draw("diamond", flat(200, 20, 30))
    assert drawing[160, 240, 0] == 200
    assert drawing[5, 5, 0] < 120


def test_bars_stand_for_the_inside_and_hang_for_the_outside():
    rgb = flat(RED, 4, 4)
    rgb[::3, ::3] = BLUE
    drawing = draw("diamond-histograms", rgb)
    inside, outside = (where(drawing, drawn_as(UNIFORM, colour))[0] for colour in (RED, BLUE))
    assert inside.max() < 0.5 < outside.min()
    assert 2.8 < np.ptp(inside) / np.ptp(outside) < 3.2


def test_a_colour_is_drawn_in_the_block_that_holds_it():
    rgb = flat(RED)
    rgb[:4, 8:] = BLUE
    rows, columns = where(draw("block-histograms", rgb), drawn_as(PERCEPTUAL, BLUE))
    assert rows.max() < 1 / 3
    assert columns.min() > 2 / 3


def test_level_stripes_light_only_the_upper_right_haar_band():
    rgb = flat(0, 32, 48)
    rgb[::2] = 255
    assert draw("haar", rgb)[80::160, 120::240, 0].tolist() == [[pytest.approx(128, abs=1), 255], [0, 0]]


def test_a_region_and_its_signature_share_an_ink():
    regions, signatures = draw("regions", clouds(0)), draw("signatures", clouds(0))
    for cluster, ink in enumerate(REGION_INKS):
        assert where(regions, ink).size
        assert set(where(signatures, ink)[0] * 3 // 1) == {cluster}
