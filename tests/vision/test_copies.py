from random import Random

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from benchmarks.edits import EDITS
from retrieval.vision.copies import find_groups, groups
from retrieval.vision.decoding import decode, encode_jpeg
from retrieval.vision.picture import Picture
from tests.data import dataset


def scene(seed, size=(384, 256)):
    """Detail at every scale, as in a photograph."""
    random = np.random.default_rng(seed)
    layers = [
        cv2.resize(random.normal(size=(n, n, 3)), size, interpolation=cv2.INTER_CUBIC)
        for n in (4, 12, 36, 90)
    ]
    layers[0] += 1.5 * layers[0][..., :1]
    return Image.fromarray((110 + 20 * sum(layers)).clip(0, 255).astype(np.uint8))


def group(images, vectors=None, progress=lambda done, total: None):
    """Without vectors, every picture is a candidate for every other."""
    thumbnails = [encode_jpeg(Picture(np.asarray(image.convert("RGB")))) for image in images]
    vectors = np.eye(len(images), dtype=np.float32) if vectors is None else vectors
    return find_groups(range(len(images)), vectors, lambda i: decode(thumbnails[i]), progress)


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("seed", range(3))
def test_an_edited_copy_is_grouped_with_its_original_alone(edit, seed):
    assert group([scene(seed), scene(seed + 10), edit(scene(seed), Random(seed))]) == [[0, 2]]


@pytest.mark.parametrize("size", [(384, 256), (224, 224)])
def test_a_trimmed_copy_may_be_stretched_to_another_size(size):
    assert group([scene(0), scene(0).crop((40, 0, 384, 210)).resize(size)]) == [[0, 1]]


def test_all_copies_of_a_picture_make_one_group():
    assert group([scene(0), *(edit(scene(0), Random(0)) for edit in EDITS)]) == [list(range(8))]


def test_a_shot_with_the_camera_turned_a_little_is_no_copy():
    box = (30, 20, 354, 236)
    assert group([scene(0).crop(box), scene(0).rotate(2, Image.Resampling.BICUBIC).crop(box)]) == []


def test_another_subject_before_the_same_background_is_no_copy():
    other = scene(0)
    other.paste(scene(1).crop((0, 0, 50, 50)), (160, 100))
    assert group([scene(0), other]) == []


def test_a_product_in_another_colour_is_no_copy():
    images = [scene(0).convert("L").convert("RGB") for _ in range(2)]
    for image, colour in zip(images, [(200, 40, 40), (20, 100, 200)], strict=True):
        ImageDraw.Draw(image).ellipse((150, 90, 230, 170), colour)
    assert group(images) == []


def test_pages_with_one_layout_and_other_words_are_no_copies():
    def page(seed):
        random, image = Random(seed), Image.new("L", (1080, 1536), 255)
        for y in range(120, 1400, 32):
            words = ("".join(random.choices("etaoinshrdlu", k=random.randint(2, 9))) for _ in range(13))
            ImageDraw.Draw(image).text((100, y), " ".join(words), 0, ImageFont.load_default(22))
        return image.reduce(4)

    assert group([page(0), page(1), page(2), page(0)]) == [[0, 3]]


def test_flat_pictures_are_copies_only_if_of_one_colour():
    colours = ["red", "blue", "white", "black", "grey", "silver", (76, 76, 76), "red"]
    images = [Image.new("RGB", (40 + 10 * i, 40), colour) for i, colour in enumerate(colours)]
    assert group(images) == [[0, 7]]


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (384, 1), (2, 384), (9, 9), (384, 12), (32, 32)])
def test_identical_pictures_of_any_shape_are_copies(size):
    assert group([scene(0, size), scene(1), scene(0, size)]) == [[0, 2]]


@pytest.mark.parametrize("count", [0, 1])
def test_fewer_than_two_pictures_make_no_group(count):
    assert group([scene(0)] * count) == []


def test_more_copies_than_neighbours_still_make_one_group():
    assert group([scene(0)] * 80, np.ones((80, 1), np.float32)) == [list(range(80))]


def test_the_approximate_index_finds_the_copies_and_progress_is_told(monkeypatch):
    monkeypatch.setattr(groups, "_EXACT_UP_TO", 1_000)
    vectors = np.random.default_rng(0).normal(size=(1_600, 8)).astype(np.float32)
    vectors[1_500] = vectors[7] + 0.01
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    monkeypatch.setattr(groups, "_NEIGHBOURS", 2)
    monkeypatch.setattr(groups, "_POSSIBLE", 0.95)
    told = []

    def load(picture):
        return Picture(np.asarray(scene(107 if picture == 1_600 else picture, (32, 32))))

    assert find_groups(range(100, 1_700), vectors, load, lambda *step: told.append(step)) == [[107, 1_600]]
    assert told == sorted(told)
    assert told[-1] == (1_600, 1_600)


def test_phone_shots_of_one_subject_stay_apart_and_their_copies_are_found():
    shots = [Image.fromarray(decode(path.read_bytes()).rgb) for path in sorted(dataset("camera").iterdir())]
    copies = [edit(shot, Random(0)) for edit, shot in zip(EDITS, shots, strict=False)]
    assert group(shots + copies) == [[i, i + 6] for i in range(6)]
