import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops

from retrieval.vision.descriptors.covariances import LEAST_VARIANCE, gaussian
from retrieval.vision.descriptors.derivatives import derivatives
from retrieval.vision.descriptors.micro_patterns import KINDS, kinds
from retrieval.vision.picture import Picture
from tests.vision.descriptors.drawings import clouds, describe, distance, flat

Y, X = np.mgrid[-16:17, -16:17]


def stripes(side=32):
    """Upright black and white stripes, one pixel wide."""
    return np.tile([0, 255], (side, side // 2))


@pytest.mark.parametrize("seed", range(3))
def test_co_occurrence_agrees_with_scikit_image(seed):
    rgb = clouds(seed, 48, 80)
    matrices = graycomatrix(
        Picture(rgb).grey // 16, [1], np.arange(4) * np.pi / 4, 16, symmetric=True, normed=True
    )
    measures = np.vstack(
        [graycoprops(matrices, name) for name in ("ASM", "entropy", "contrast", "correlation")]
    )
    np.testing.assert_allclose(
        describe("glcm", rgb), [*measures.mean(axis=1), *measures.std(axis=1)], rtol=1e-5
    )


def test_co_occurrence_of_stripes_and_of_a_flat_picture():
    # Three directions of the four cross the stripes, from level 0 to level 15.
    assert describe("glcm", stripes())[:4] == pytest.approx([0.5, np.log(2), 15**2 * 3 / 4, -0.5])
    assert describe("glcm", flat(90)).tolist() == [1, 0, 0, 1, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("band", "pattern"), [(0, stripes(8).T), (1, stripes(8)), (2, stripes(8) ^ stripes(8).T)]
)
def test_haar_puts_energy_in_the_right_band_and_block(band, pattern):
    grey = np.zeros((32, 32))
    grey[8:16, 24:] = pattern
    expected = np.zeros((3, 4, 4))
    expected[band, 1, 3] = 1
    np.testing.assert_allclose(describe("haar", grey), expected.ravel(), atol=1e-6)


def test_wavelet_colour_of_stripes_is_fine_upright_detail_in_lightness():
    expected = np.zeros((10, 3, 2))  # band, channel, mean and deviation
    expected[1, 0, 0] = 100
    expected[-1, 0, 0] = 50 * 2**3  # each level doubles the mean
    np.testing.assert_allclose(describe("wavelet-color", stripes()), expected.ravel(), atol=0.01)


@pytest.mark.parametrize(
    ("kind", "height"),
    [
        ("light spot", -(X**2) - Y**2),
        ("light line", -(X**2)),
        ("saddle", X * Y),
        ("dark line", (X + Y) ** 2),
        ("dark spot", X**2 + Y**2),
        ("slope", 3 * X),
        ("slope", 0 * X),
    ],
)
def test_each_small_shape_is_recognised(kind, height):
    grey = np.clip(128 + height, 0, 255).astype(np.uint8)
    middling = derivatives(Picture(np.dstack([grey] * 3)))[1]
    assert KINDS[kinds(middling)[16, 16]] == kind


def test_micro_patterns_survive_turning_and_dimming():
    rgb = clouds(5)
    unlike = distance("micro-patterns", rgb, clouds(5, grain=3))
    assert distance("micro-patterns", rgb, np.rot90(rgb)) < unlike / 50
    assert distance("micro-patterns", rgb, rgb // 2 + 20) < unlike / 5


def test_a_gaussian_holds_the_logarithm_of_the_weighted_covariance_then_the_means():
    first, second = np.float32([[1, 1, 5, 5, 99], [0, 2, 0, 2, 99]])
    expected = [np.log(4 + LEAST_VARIANCE), 0, np.log(1 + LEAST_VARIANCE), 3, 1]
    assert gaussian([first, second], np.float32([1, 1, 1, 1, 0])) == pytest.approx(expected, abs=1e-5)


def test_surface_is_the_same_in_a_mirror_but_not_upside_down():
    rgb = clouds(6)
    rgb[:40] = (120, 170, 230)
    assert distance("surface", rgb, rgb[:, ::-1]) < distance("surface", rgb, rgb[::-1]) / 100
