from random import Random

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from benchmarks.duplicates import ALL_EDITS, find_groups, store
from benchmarks.edits import EDITS, add_border, overwrite, screenshot
from retrieval.vision.copies import find_copies
from retrieval.vision.decoding import decode, encode_png
from retrieval.vision.descriptors import DESCRIPTORS
from retrieval.vision.keypoints import KeypointIndex, extract, vote
from retrieval.vision.methods import CLASSIC
from retrieval.vision.picture import Picture, shrink
from retrieval.vision.ranking import ArraySpace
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


def group(images):
    return find_groups([store(Picture(shrink(np.asarray(image.convert("RGB")), 384))) for image in images])


def scan(hashes, pictures, described, lost=(), progress=lambda *_: None, with_points=()):
    """`pictures` is by hash. Only the ids in `described` have vectors, and those `with_points` keypoints."""
    ids, spaces = np.array(described), {}
    for name in CLASSIC.weights:
        matrix = np.stack([DESCRIPTORS[name].extract(pictures[hashes[pk]]) for pk in described])
        spaces[name] = ArraySpace(DESCRIPTORS[name], ids, ids.astype(np.uint64), matrix)
    points = {pk: extract(pictures[hashes[pk]]) for pk in with_points}
    segments = [(KeypointIndex.build(points.items()), None)]
    load = {key: picture for key, picture in pictures.items() if key not in lost}.get
    return find_copies(hashes, spaces, lambda query: vote(query, segments), points.get, load, progress)


@pytest.mark.parametrize("edit", ALL_EDITS)
@pytest.mark.parametrize("seed", range(2))
def test_an_edited_copy_is_grouped_with_its_original_alone(edit, seed):
    assert group([scene(seed), scene(seed + 10), edit(scene(seed), Random(seed))]) == [[0, 2]]


@pytest.mark.parametrize("size", [(384, 256), (224, 224)])
def test_a_trimmed_copy_may_be_stretched_to_another_size(size):
    assert group([scene(0), scene(0).crop((40, 0, 384, 210)).resize(size)]) == [[0, 1]]


def test_all_copies_of_a_picture_make_one_group():
    copies = [edit(scene(0), Random(0)) for edit in ALL_EDITS]
    assert group([scene(0), *copies]) == [list(range(len(copies) + 1))]


def test_a_shot_from_a_little_aside_is_no_copy():
    aside = scene(0).transform(
        (384, 256), Image.Transform.PERSPECTIVE, (1, 0, 0, 0, 1, 0, 2e-4, 0), Image.BICUBIC
    )
    assert group([scene(0), aside]) == []


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("edit", [screenshot, add_border, overwrite])
def test_pictures_that_share_only_what_was_added_stay_apart(edit, seed):
    assert group([edit(scene(n), Random(seed)) for n in range(3)]) == []


def test_a_logo_does_not_join_the_pictures_that_bear_it():
    logo, images = scene(9, (96, 72)), [scene(0), scene(1)]
    for image in images:
        image.paste(logo, (270, 170))
    assert group([logo, *images]) == []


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


def test_one_picture_makes_no_group():
    assert group([scene(0)]) == []


def test_more_copies_than_neighbours_still_make_one_group():
    assert find_groups([store(Picture(np.asarray(scene(0))))] * 40) == [list(range(40))]


def test_keypoints_alone_find_a_turned_copy():
    images = scene(0), scene(1), scene(0).rotate(33, Image.Resampling.BICUBIC)
    pictures = {str(n): Picture(np.asarray(image)) for n, image in enumerate(images)}
    assert scan(dict(enumerate("012")), pictures, described=[1], with_points=range(3)) == [[0, 2]]


def test_smooth_pictures_and_silhouettes_find_their_plain_copies():
    images = [Image.linear_gradient("L"), Image.radial_gradient("L")]
    for corners in range(3, 8):
        images.append(Image.new("L", (300, 300)))
        ImageDraw.Draw(images[-1]).regular_polygon((150, 150, 120), corners, fill=255)
    assert group(images + [image.reduce(2) for image in images]) == [[n, n + 7] for n in range(7)]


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


def test_a_brightened_crop_and_a_picture_with_two_captions_are_versions():
    brighter = scene(0).crop((30, 20, 350, 240)).point(lambda level: level * 1.3)
    assert group([scene(0), brighter]) == [[0, 1]]
    worded = overwrite(scene(0), Random(0))
    worded.paste("black", (0, 220, 384, 256))
    assert group([scene(0), worded]) == [[0, 1]]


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
