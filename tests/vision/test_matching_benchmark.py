from PIL import Image
from skimage import data

from benchmarks.matching import __main__ as benchmark
from benchmarks.matching import sets
from benchmarks.matching.features import Features
from benchmarks.matching.rankers import Collection
from retrieval.vision.methods import all_methods


def test_our_keypoints_and_the_rootsift_baseline_both_find_a_crop(tmp_path):
    photos = [Image.fromarray(photo()) for photo in (data.coffee, data.astronaut, data.chelsea)]
    collection = Collection([sets.to_jpeg(photo) for photo in photos], Features(tmp_path))
    crop = sets.to_jpeg(photos[1].crop((0, 0, 300, 300)))
    ours = collection.search(all_methods()["keypoints"], crop)
    [theirs] = collection.rank_by_rootsift([crop])
    assert ours.confirmed == [1]
    assert benchmark.average_precision(ours.ids == 1) == benchmark.average_precision(theirs.ids == 1) == 1
