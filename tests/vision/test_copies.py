from random import Random

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from benchmarks.edits import EDITS, overwrite
from retrieval.vision.copies import candidates, choose_method, find_copies
from retrieval.vision.copies.candidates import find_candidates
from retrieval.vision.copies.groups import confirm
from retrieval.vision.decoding import decode, encode_jpeg, encode_png
from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.picture import Picture
from retrieval.vision.ranking import ArraySpace
from retrieval.vision.ranking.whitening import unit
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


def group(images, vectors=None):
    """Without vectors, every picture is a candidate for every other."""
    thumbnails = [encode_jpeg(Picture(np.asarray(image.convert("RGB")))) for image in images]
    vectors = np.eye(len(images), dtype=np.float32) if vectors is None else vectors
    return confirm(find_candidates(vectors), lambda i: decode(thumbnails[i]), lambda *_: None)


def scan(hashes, pictures, described, lost=(), progress=lambda *_: None):
    """As the service does it. `pictures` is by hash, and only the ids in `described` have vectors."""
    method, ids = choose_method(learned=False), np.array(described)
    spaces = {}
    for name in method.weights:
        matrix = np.stack([DESCRIPTORS[name].extract(pictures[hashes[pk]]) for pk in described])
        spaces[name] = ArraySpace(DESCRIPTORS[name], ids, ids.astype(np.uint64), matrix)
    return find_copies(hashes, method, spaces, lambda key: None if key in lost else pictures[key], progress)


def scattered(count):
    return unit(np.random.default_rng(0).normal(size=(count, 64)).astype(np.float32))


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("seed", range(3))
def test_an_edited_copy_is_grouped_with_its_original_alone(edit, seed):
    assert group([scene(seed), scene(seed + 10), edit(scene(seed), Random(seed))]) == [[0, 2]]


@pytest.mark.parametrize("size", [(384, 256), (224, 224)])
def test_a_trimmed_copy_may_be_stretched_to_another_size(size):
    assert group([scene(0), scene(0).crop((40, 0, 384, 210)).resize(size)]) == [[0, 1]]


def test_all_copies_of_a_picture_make_one_group():
    assert group([scene(0), *(edit(scene(0), Random(0)) for edit in EDITS)]) == [list(range(len(EDITS) + 1))]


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


@pytest.mark.parametrize("exact_up_to", [1_000, 2_000])
def test_only_pictures_with_a_near_neighbour_are_candidates(monkeypatch, exact_up_to):
    monkeypatch.setattr(candidates, "_EXACT_UP_TO", exact_up_to)
    vectors = scattered(1_600)
    vectors[1_500] = unit(vectors[7] + 0.5 * vectors[1_500])
    assert find_candidates(vectors, spare_looks=0) == {7: [1_500], 1_500: [7]}


def test_a_crowd_of_similar_pictures_gets_only_the_spare_looks():
    vectors = unit(scattered(600) + np.float32(0.2))
    assert find_candidates(vectors, spare_looks=0) == {}
    assert 40 <= len(find_candidates(vectors, spare_looks=50)) <= 50


def test_identical_files_are_grouped_without_vectors_or_pixels():
    pictures = {key: Picture(np.asarray(scene(seed))) for seed, key in enumerate("abc")}
    hashes = {1: "a", 2: "b", 3: "a", 4: "c", 5: "c"}
    assert scan(hashes, pictures, described=[1, 2, 3], lost="abc") == [[1, 3], [4, 5]]


def test_a_lost_picture_does_not_keep_the_others_from_their_group():
    pictures = {str(n): Picture(np.asarray(scene(0).reduce(n))) for n in (1, 2, 3)}
    told = []
    found = scan({1: "1", 2: "2", 3: "3", 4: "3"}, pictures, [1, 2, 3], "2", lambda *step: told.append(step))
    assert found == [[1, 3, 4]]
    assert told == [(3, 3)]


@pytest.mark.parametrize("side", [384, 150])
def test_a_cut_out_is_a_copy_of_itself_on_white_at_any_size(side):
    outline = Image.new("L", (384, 384))
    ImageDraw.Draw(outline).ellipse((30, 50, 350, 330), 255)
    cut_out = scene(0, (384, 384))
    on_white = Image.composite(cut_out, Image.new("RGB", cut_out.size, "white"), outline)
    cut_out.putalpha(outline)
    files = encode_png(np.asarray(cut_out)), encode_png(np.asarray(on_white.resize((side, side))))
    assert scan({0: "0", 1: "1"}, {str(i): decode(data) for i, data in enumerate(files)}, [0, 1]) == [[0, 1]]


def test_a_long_low_object_is_not_taken_for_writing():
    other = scene(0)
    other.paste(scene(1).crop((0, 0, 150, 22)), (100, 120))
    assert group([scene(0), other, overwrite(scene(0), Random(0))]) == [[0, 2]]


def test_silhouettes_that_differ_by_a_thin_limb_are_no_copies():
    images = [Image.new("L", (300, 300)) for _ in range(2)]
    for image in images:
        ImageDraw.Draw(image).ellipse((30, 60, 180, 250), 255)
    ImageDraw.Draw(images[1]).rectangle((170, 150, 270, 156), 255)
    assert group(images) == []


def test_the_strokes_of_a_busy_drawing_are_not_taken_for_a_caption():
    def comb(length):
        image = Image.new("L", (300, 300))
        ImageDraw.Draw(image).rectangle((20, 30, 280, 170), 255)
        for x in range(20, 280, 28):
            ImageDraw.Draw(image).rectangle((x, 170, x + 10, length), 255)
        return image

    assert group([comb(240), comb(285), comb(240).reduce(2)]) == [[0, 2]]


def test_phone_shots_of_one_subject_stay_apart_and_their_copies_are_found():
    shots = [Image.fromarray(decode(path.read_bytes()).rgb) for path in sorted(dataset("camera").iterdir())]
    copies = [edit(shot, Random(0)) for edit, shot in zip(EDITS, shots, strict=False)]
    assert group(shots + copies) == [[i, i + 6] for i in range(6)]
