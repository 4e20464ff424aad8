import cv2
import numpy as np
import pytest
from skimage import measure

from retrieval.vision.descriptors import fcm_shape, form
from retrieval.vision.descriptors.outlines import harmonics
from retrieval.vision.picture import Picture
from tests.vision.descriptors.drawings import clouds, describe, distance, flat, star


@pytest.mark.parametrize("seed", range(3))
def test_hu_agrees_with_scikit_image(seed):
    rgb = clouds(seed, 48, 80, grain=16)
    # scikit-image takes rows as x, which mirrors the picture and would negate the seventh invariant.
    central = measure.moments_central(Picture(rgb).grey.T.astype(float))
    np.testing.assert_allclose(
        describe("hu", rgb), measure.moments_hu(measure.moments_normalized(central)), rtol=1e-5
    )


def test_hu_of_a_square():
    # Each axis has a variance of (n^2 - 1) / 12, and the mass is 255 n^2.
    assert describe("hu", flat(255, 10, 10)) == pytest.approx([2 * 99 / 12 / 25500, 0, 0, 0, 0, 0, 0])


def test_hu_survives_moving_turning_and_scaling():
    grey = Picture(clouds(1, 48, 64, grain=16)).grey
    for changed in np.pad(grey, ((30, 0), (5, 60))), np.rot90(grey), grey.repeat(3, 0).repeat(3, 1):
        np.testing.assert_allclose(describe("hu", changed), describe("hu", grey), rtol=2e-3)


def test_a_straight_edge_pairs_with_itself_along_its_length():
    grey = np.zeros((20, 20))
    grey[:, 10:] = 255
    # The edge is two pixels wide: 20 - gap pairs down each side, and at a gap of 1, 20 + 2 x 19 across.
    pairs = np.array([2 * 19 + 58, 2 * 17, 2 * 15, 2 * 13])
    for pixels, orientation in (grey, 0), (grey.T, 18):
        assert describe("eoac", pixels).reshape(4, 36)[:, orientation] == pytest.approx(pairs / pairs.sum())


def test_fuzzy_clusters_are_numbered_from_dark_to_light():
    grey = np.tile(np.repeat(np.uint8([240, 10, 120]), [20, 30, 40]), (30, 1))
    clusters = fcm_shape.segment(Picture(np.dstack([grey] * 3)))
    assert (clusters == np.repeat([2, 0, 1], [20, 30, 40])).all()


def test_the_signature_of_a_square_runs_from_corner_to_side_and_back():
    radii = fcm_shape.signature(np.float32([[3, 3], [5, 3], [5, 5], [3, 5]]))
    assert radii[::8] == pytest.approx([2**0.5, 1] * 4)


def test_harmonics_ignore_scale_and_starting_point():
    signature = 10 + 4 * np.cos(3 * np.linspace(0, 2 * np.pi, 64, endpoint=False))
    for changed in signature, 7 * np.roll(signature, 5):
        assert harmonics(changed, 4) == pytest.approx([0, 0, 0.2, 0], abs=1e-6)


@pytest.mark.parametrize("points", [3, 5, 7])
def test_the_strongest_harmonic_of_a_star_counts_its_points(points):
    grey = star(points, turn=0.4) // 2 + 120
    grey[:24] = 0
    assert describe("fcm-shape", grey).reshape(3, -1)[-1].argmax() + 1 == points


def test_wavelet_shape_survives_moving_and_turning():
    grey = star(3)
    unlike = distance("wavelet-shape", grey, star(7))
    assert distance("wavelet-shape", grey, np.roll(np.rot90(grey), 16, axis=0)) < unlike / 10


def test_a_silhouette_is_known_at_another_place_size_and_angle_and_in_negative():
    moved = 255 - star(5, radius=45, turn=0.5, centre=(70, 110))
    assert distance("form", star(5), moved) < min(distance("form", star(5), star(n)) for n in (4, 6)) / 1.5


def test_a_photograph_has_no_outline_and_the_same_form_in_a_mirror():
    rgb = clouds(2, 128, 128)
    assert not describe("form", rgb)[-form.CHORDS_SIZE :].any()
    assert distance("form", rgb, rgb[:, ::-1]) < distance("form", rgb, rgb[::-1]) / 20


def test_edge_layout_tells_upright_edges_from_level_ones():
    def upright(seed):
        return cv2.resize(clouds(seed, 8, 96), (96, 96))

    alike = distance("edge-layout", upright(1), upright(2))
    assert alike < distance("edge-layout", upright(1), np.rot90(upright(1))) / 2
