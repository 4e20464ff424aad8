"""The shipped graphs against the makers' own implementation."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

from retrieval.vision.encoders import DINOV2, SIGLIP2, encode_text, plain_dinov2, towers
from retrieval.vision.encoders.graph import Graph
from retrieval.vision.encoders.inputs import Dinov2Inputs
from retrieval.vision.encoders.runtime import Session
from retrieval.vision.picture import WORKING_SIDE, Picture
from tests.data import dataset
from tests.vision.prepared import prepared

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


def load(image):
    image = image.convert("RGB")
    image.thumbnail((WORKING_SIDE, WORKING_SIDE))
    return Picture(np.asarray(image))


def load_file(path):
    with Image.open(path) as image:
        return load(image)


def cosine(ours, theirs):
    return torch.cosine_similarity(torch.tensor(ours).flatten(), theirs.flatten(), dim=0).item()


def makers(name, kind):
    model = prepared(name)
    return kind.from_pretrained(model.repo, revision=model.revision)


@pytest.fixture(scope="module")
def pictures():
    """None of them is among the calibration samples."""
    arrays = [
        data.stereo_motorcycle()[0],
        data.page(),
        data.hubble_deep_field().swapaxes(0, 1),
        data.camera(),
    ]
    return [load(Image.fromarray(array)) for array in arrays]


@pytest.fixture(scope="module")
def dinov2():
    network = makers("dinov2", transformers.AutoModel).requires_grad_(False)
    return lambda pixels: network(pixel_values=torch.tensor(pixels)).pooler_output


@pytest.fixture(scope="module")
def weights():
    return towers.Weights(prepared("dinov2").fetch()["model.safetensors"])


@pytest.fixture(scope="module")
def inputs(weights):
    return Dinov2Inputs(towers.dinov2_positions(weights))


@pytest.fixture(scope="module")
def siglip2():
    return makers("siglip2", transformers.AutoModel).requires_grad_(False)


def test_dinov2_in_fp32_agrees_with_transformers_on_any_grid(dinov2, weights, inputs, pictures):
    graph = Graph()
    session = Session(graph.finish(towers.dinov2(graph, weights)))
    for picture in pictures:
        feed = inputs(picture.rgb)
        assert cosine(session.embed(feed), dinov2(feed["pixels"])) >= 0.9999


def test_dinov2_in_int8_agrees_with_transformers(dinov2, inputs, pictures):
    for picture in pictures:
        assert cosine(DINOV2.extract(picture), dinov2(inputs(picture.rgb)["pixels"])) >= 0.99


@pytest.mark.parametrize("name", ["wang", "caltech101", "grocery", "kth_tips", "mpeg7"])
def test_dinov2_in_int8_agrees_with_transformers_on_the_public_sets(dinov2, inputs, name):
    for picture in map(load_file, sorted(dataset(name).glob("*/*"))[::300]):
        assert cosine(DINOV2.extract(picture), dinov2(inputs(picture.rgb)["pixels"])) >= 0.99


def test_the_baseline_agrees_with_transformers_on_a_batch(dinov2):
    pixels = np.random.default_rng(0).standard_normal((2, 3, 224, 224), np.float32)
    [tokens] = Session(plain_dinov2()).run({"pixels": pixels})
    np.testing.assert_allclose(tokens, dinov2(pixels).numpy(), atol=0.01)


def test_the_siglip2_image_tower_agrees_with_transformers(siglip2, pictures):
    process = makers("siglip2", transformers.SiglipImageProcessorPil)
    for picture in pictures:
        expected = siglip2.vision_model(**process(Image.fromarray(picture.rgb), return_tensors="pt"))
        assert cosine(SIGLIP2.extract(picture), expected.pooler_output) >= 0.99


def test_the_siglip2_text_tower_agrees_with_transformers(siglip2):
    tokenize = makers("siglip2", transformers.AutoTokenizer)
    for text in ["Horses", "A bowl of SOUP on a wooden table", "夜の東京 🌃", "", "far too long, " * 60]:
        tokens = tokenize(
            text.lower(), padding="max_length", max_length=64, truncation=True, return_tensors="pt"
        )
        assert cosine(encode_text(text), siglip2.text_model(tokens["input_ids"]).pooler_output) >= 0.99
