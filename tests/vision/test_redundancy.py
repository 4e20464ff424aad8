import io
import tracemalloc
from random import Random

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageDraw, ImageOps

from benchmarks.redundancy import CHANGES, COPIES, draw_invoice, save, save_changed
from retrieval import limits
from retrieval.vision.copies import Verdict, judge, rank_versions, verdicts
from retrieval.vision.decoding import budget
from tests.data import dataset
from tests.pictures import photograph

ORIGINAL = photograph("cat", 1)
PICTURE = Image.open(io.BytesIO(ORIGINAL)).convert("RGB")
HALF = PICTURE.reduce(2)
KEEPS_FIRST = Verdict(better=True, redundant=True)


def both_ways(first, second):
    verdict = judge(first, second)
    assert judge(second, first).reverse() == verdict
    return verdict


def exif(**tags):
    found = Image.Exif()
    found.update({ExifTags.Base[name]: value for name, value in tags.items()})
    return found


@pytest.mark.parametrize("name", sorted(COPIES.keys() - {"GIF", "enlarged"}))
def test_a_plain_copy_is_redundant_and_its_original_is_kept(name):
    assert both_ways(ORIGINAL, COPIES[name](PICTURE, Random(0))) == KEEPS_FIRST


@pytest.mark.parametrize("seed", range(3))
def test_an_enlargement_is_not_kept_for_its_pixels(seed):
    assert both_ways(save(HALF, quality=90), COPIES["enlarged"](HALF, Random(seed))) == KEEPS_FIRST
    # This one is so soft that there may be doubt.
    assert not both_ways(COPIES["enlarged"](PICTURE, Random(seed)), ORIGINAL).better


@pytest.mark.parametrize("way", [cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4])
@pytest.mark.parametrize("scale", [1.1, 1.22, 2])
def test_an_original_is_never_redundant_to_its_enlargement(way, scale):
    large = Image.fromarray(cv2.resize(np.asarray(PICTURE), None, fx=scale, fy=scale, interpolation=way))
    for data in (save(large, quality=70), save(large, quality=95), save(large, "BMP"), save(large, "WEBP")):
        assert judge(data, ORIGINAL) != KEEPS_FIRST


@pytest.mark.parametrize("options", [{"quality": 75}, {"quality": 92}, {"format": "BMP"}])
@pytest.mark.parametrize("movement", [0, 0.3])
def test_two_frames_of_a_still_scene_both_stay(options, movement):
    random, frames = np.random.default_rng(0), []
    for shift in (0, movement):
        moved = PICTURE.rotate(0, Image.Resampling.BICUBIC, translate=(shift, 0))
        noisy = np.asarray(moved) + random.normal(0, 1.5, (*PICTURE.size[::-1], 3))
        frames.append(save(Image.fromarray(noisy.round().clip(0, 255).astype(np.uint8)), **options))
    assert not judge(*frames).redundant


def test_large_pairs_are_judged_under_the_decoding_budget(monkeypatch):
    large = Image.fromarray(np.tile(PICTURE, (4, 4, 1)))
    files = save(large, quality=95), save(large, quality=70)
    tracemalloc.start()
    verdict, (_, peak) = judge(*files), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert verdict == KEEPS_FIRST
    assert peak < 3 * large.width * large.height
    monkeypatch.setattr(budget, "HELPERS", budget.Budget(100 * limits.MB))
    assert not judge(*files).redundant


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.parametrize("seed", range(2))
def test_neither_an_edit_nor_its_original_is_redundant(name, seed):
    verdict = judge(ORIGINAL, save_changed(CHANGES[name](PICTURE, Random(seed)), Random(seed)))
    assert (verdict.redundant, verdict.related) == (False, True)


@pytest.mark.parametrize("name", ["caption", "small writing", "mirrored"])
def test_an_original_comes_before_its_edit_though_that_has_more_bytes(name):
    assert both_ways(ORIGINAL, save(CHANGES[name](PICTURE, Random(1)), quality=97)).better


def test_an_original_comes_before_itself_framed_cropped_or_turned():
    framed = ImageOps.expand(PICTURE, 30, "white"), ImageOps.pad(PICTURE, (520, 1100))
    turned = PICTURE.rotate(90, expand=True), PICTURE.rotate(20, expand=True)
    for other in (*framed, *turned, PICTURE.crop((0, 0, 300, 300))):
        assert both_ways(ORIGINAL, save(other)) == Verdict(better=True)


@pytest.mark.parametrize("seed", range(4))
def test_one_digit_makes_another_document(seed):
    original = save(draw_invoice(seed), "PNG")
    assert judge(original, save(draw_invoice(seed, changed=True), quality=85)).related is False
    assert judge(original, save(draw_invoice(seed), quality=85)) == KEEPS_FIRST


def test_a_change_that_only_the_full_resolution_shows_counts():
    large = PICTURE.resize((2400, 1600))
    other = large.copy()
    ImageDraw.Draw(other).line((1500, 900, 1505, 900), "black")
    assert not judge(save(large, quality=90), save(other, quality=85)).redundant


def test_added_grain_is_not_taken_for_detail():
    grainy = np.asarray(PICTURE) + np.random.default_rng(0).normal(0, 8, (*PICTURE.size[::-1], 3))
    assert not judge(
        ORIGINAL, save(Image.fromarray(grainy.clip(0, 255).astype(np.uint8)), quality=92)
    ).redundant


def test_a_faint_mark_counts_between_lossless_files():
    marked = np.array(PICTURE)
    marked[50:60, 50:60] -= 2
    assert not judge(save(PICTURE, "PNG"), save(Image.fromarray(marked), "PNG")).redundant


@pytest.mark.parametrize("way", [cv2.INTER_LINEAR, cv2.INTER_AREA])
def test_a_copy_is_redundant_however_it_was_resized(way):
    small = cv2.resize(
        np.asarray(PICTURE), (PICTURE.width * 2 // 5, PICTURE.height * 2 // 5), interpolation=way
    )
    assert judge(ORIGINAL, save(Image.fromarray(small), quality=90)) == KEEPS_FIRST


@pytest.mark.parametrize(
    "notes",
    [
        {"exif": exif(Model="Camera 1")},
        {"exif": exif(ImageDescription="Tom, 1998")},
        {"xmp": b"<dc:subject><rdf:Bag><rdf:li>Tom</rdf:li></rdf:Bag></dc:subject>"},
        {"comment": "Tom"},
    ],
)
def test_a_copy_with_metadata_is_redundant_only_to_one_that_has_it_too(notes):
    assert both_ways(ORIGINAL, save(HALF, **notes)) == Verdict(better=True)
    assert judge(save(PICTURE, quality=95, **notes), save(HALF, **notes)) == KEEPS_FIRST


def test_of_equal_pictures_the_one_from_the_camera_is_kept():
    camera = save(PICTURE, quality=85, exif=exif(Model="Camera 1"))
    assert both_ways(camera, save(PICTURE, quality=85)) == KEEPS_FIRST


def test_shots_taken_at_other_times_are_not_redundant():
    shots = [save(PICTURE, exif=exif(DateTime=f"2020:05:01 12:00:0{n}")) for n in (1, 2)]
    assert not judge(*shots).redundant


def test_a_copy_that_lost_its_colour_profile_is_redundant():
    with Image.open(min(dataset("camera").iterdir())) as shot:
        small, profile = shot.reduce(8), shot.info["icc_profile"]
    assert "P3" in ImageCms.getProfileDescription(io.BytesIO(profile))
    for copy in (small, small.reduce(2)):
        assert both_ways(save(small, quality=95, icc_profile=profile), save(copy)) == KEEPS_FIRST


def test_transparency_counts():
    cut_out, flat = PICTURE.convert("RGBA"), PICTURE.copy()
    cut_out.paste((255, 255, 255, 0), (0, 0, 60, 60))
    flat.paste("white", (0, 0, 60, 60))
    assert not judge(save(flat, "PNG"), save(cut_out.reduce(2), "PNG")).redundant
    assert judge(save(cut_out, "PNG"), save(cut_out.reduce(2), "PNG")) == KEEPS_FIRST
    assert judge(ORIGINAL, save(HALF.convert("RGBA"), "PNG")) == KEEPS_FIRST


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_sixteen_bits_are_never_redundant(format):
    grey = PICTURE.convert("L")
    deep = [
        save(Image.fromarray(np.asarray(each) * np.uint16(257)), format) for each in (grey, grey.reduce(2))
    ]
    assert both_ways(deep[0], save(grey, "PNG")) == KEEPS_FIRST
    assert not judge(save(grey, "PNG"), deep[1]).redundant


def test_files_that_share_a_first_page_are_not_redundant():
    def fax(*pages):
        return save(PICTURE, "TIFF", save_all=True, append_images=[draw_invoice(n) for n in pages])

    assert judge(fax(0), fax(2)).related is judge(fax(0), fax(0, 2)).related is False
    assert not judge(fax(0, 2), fax(0, 4)).redundant
    assert not judge(fax(0), ORIGINAL).redundant


def test_what_cannot_be_decoded_or_is_too_large_is_not_redundant(monkeypatch):
    cut = ORIGINAL[: len(ORIGINAL) // 2]
    assert not judge(cut, cut).redundant
    assert not judge(cut, save(HALF)).redundant
    monkeypatch.setattr(verdicts, "MOST_PIXELS", 1_000)
    assert not judge(ORIGINAL, save(HALF)).redundant


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 3))
def test_tiny_pictures_of_any_shape_are_judged(width, height, scale):
    tiny = PICTURE.resize((width, height))
    assert judge(save(tiny, "PNG"), save(tiny, "BMP")).redundant
    other = ImageOps.invert(tiny).resize((width * scale, height * scale))
    assert not judge(save(tiny), save(other)).redundant


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 9)), min_size=1, max_size=12, unique=True))
def test_each_redundant_picture_was_judged_against_one_that_stays(pictures):
    """Pictures pass for the same one step apart, but not two."""
    files = {str(n): picture for n, picture in enumerate(pictures)}

    def judge_steps(first, second):
        return Verdict(files[first][::-1] > files[second][::-1], abs(files[first][0] - files[second][0]) <= 1)

    [ranking] = rank_versions({key: np.float32([step]) for key, (step, _) in files.items()}, judge_steps)
    assert ranking.keys() == files.keys()
    for key, keeper in ranking.items():
        assert keeper is None or (ranking[keeper] is None and judge_steps(keeper, key) == KEEPS_FIRST)
