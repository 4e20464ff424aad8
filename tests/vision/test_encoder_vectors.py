"""What callers can rely on in the learned descriptors' vectors."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage import data

from retrieval.vision.encoders import DINOV2, SIGLIP2, encode_text
from retrieval.vision.encoders.quantisation import to_int8
from retrieval.vision.picture import Picture
from tests.data import ROOT
from tests.vision.prepared import prepared


@pytest.fixture(params=[DINOV2, SIGLIP2], ids=lambda descriptor: descriptor.name)
def descriptor(request):
    prepared(request.param.model)
    return request.param


def assert_unit(vector, size):
    assert (vector.shape, vector.dtype) == ((size,), np.float32)
    assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("height", "width", "level"), [(1, 1, 0), (1, 384, 128), (384, 2, 7), (200, 300, 255)]
)
def test_a_flat_tiny_or_thin_picture_gives_a_unit_vector(descriptor, height, width, level):
    assert_unit(descriptor.extract(Picture(np.full((height, width, 3), level, np.uint8))), descriptor.size)


def test_threads_get_the_vectors_that_one_caller_gets():
    prepared("dinov2")
    pictures = [Picture(data.chelsea()[:, :width]) for width in range(80, 384, 50)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(DINOV2.extract, pictures))
    np.testing.assert_array_equal(together, [DINOV2.extract(picture) for picture in pictures])


def test_words_find_their_picture():
    prepared("siglip2")
    named = {
        "a cat": data.chelsea(),
        "An Astronaut": data.astronaut(),
        "motorbike": data.stereo_motorcycle()[0],
    }
    pictures = np.array([SIGLIP2.extract(Picture(rgb[::2, ::2])) for rgb in named.values()])
    assert [np.argmax(pictures @ encode_text(words)) for words in named] == [0, 1, 2]


def test_text_that_is_not_valid_unicode_gives_a_unit_vector():
    prepared("siglip2")
    assert_unit(encode_text("caf\udce9 \x00"), SIGLIP2.size)


@given(arrays(np.float32, (6, 3), elements=st.floats(-1000, 1000, width=32)))
def test_int8_weights_are_within_half_a_step_and_cannot_saturate(matrix):
    integers, step = to_int8(matrix)
    assert np.all(np.abs(integers * step - matrix) <= 0.501 * step)
    assert np.abs(integers[::2].astype(int) + integers[1::2]).max() * 255 < 2**15


def test_importing_the_encoders_loads_no_heavy_library():
    code = "import sys, retrieval.vision.encoders; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "retrieval.vision.encoders" in loaded
    assert not {"onnx", "onnxruntime", "huggingface_hub", "tokenizers", "torch"} & set(loaded)
