import io
import os
import sys
import zipfile

import pytest
from django.utils import timezone

from retrieval.files.folders import sources
from retrieval.files.folders.sources import from_path
from retrieval.models import Feature, Image, LooseFile
from retrieval.services import ingest
from retrieval.services.features import learned_models
from retrieval.storage import originals
from tests.app.helpers import add, bin_pictures, extract_all, labels, upload
from tests.pictures import noise, photograph, write_folder


def test_the_folder_a_file_lies_in_is_its_category(empty):
    add(empty, {"a.png": noise(1), "animals/Horse/b.png": noise(2), " horse /c.png": noise(3)})
    assert labels(empty)["a.png"] is None
    assert empty.categories.count() == 1
    assert empty.categories.get().images.count() == 2


def test_a_chosen_category_goes_before_folders_and_folders_can_be_ignored(empty):
    add(empty, {"x/a.png": noise(1)}, category="Chosen")
    add(empty, {"x/b.png": noise(2)}, by_folder=False)
    assert labels(empty) == {"x/a.png": "Chosen", "x/b.png": None}


def test_only_the_same_name_with_the_same_bytes_is_skipped(empty, data_folder):
    add(empty, {"a.png": noise(1)})
    again = add(empty, {"a.png": noise(1), "b.png": noise(1)})
    other_bytes = add(empty, {"a.png": noise(2)})
    assert (len(again.added), again.skipped, len(other_bytes.added)) == (1, 1, 1)
    stored = {path.read_bytes() for path in (data_folder / "originals").glob("*/*")}
    assert stored == {noise(1), noise(2)}
    assert not LooseFile.objects.exists()


def test_a_picture_in_the_bin_stays_there_and_the_report_says_so(empty):
    bin_pictures(empty, add(empty, {"a.png": noise(1)}).added)
    assert "1 of them in the bin" in str(add(empty, {"a.png": noise(1)}))
    assert not empty.images.live().exists()


def test_bad_files_are_named_and_each_good_picture_of_the_batch_finds_itself(empty, api, dinov2):
    whole = photograph("cat", 1)
    files = {"a.jpg": whole, "notes.jpg": b"hello", "cut.jpg": whole[:4000], "z.jpg": photograph("rocket", 1)}
    report = add(empty, files)
    extract_all()
    ingest.report_damaged(empty, report)
    reasons = {refusal.name: refusal.reason for refusal in report.failed}
    assert reasons.keys() == {"notes.jpg", "cut.jpg"}
    assert "truncated" in reasons["cut.jpg"]
    assert len(report.added) == 2
    for name in ("a.jpg", "z.jpg"):
        found = api.post("/api/v1/collections/empty/search", {"file": upload("q", files[name])}).json()
        assert found["results"][0]["name"] == name


def test_extraction_stores_every_descriptor_as_raw_numbers_with_its_version(empty, dinov2):
    add(empty, {"a.png": noise(1)})
    extract_all()
    stored = {row.descriptor: (row.version, len(row.vector)) for row in Feature.objects.all()}
    *descriptors, keypoints = learned_models.list_descriptors()
    assert stored.pop("keypoints")[0] == keypoints.version
    assert stored == {each.name: (each.version, 4 * each.size) for each in descriptors}


def test_uploading_again_mends_a_picture_whose_original_was_lost(empty, data_folder, dinov2):
    add(empty, {"a.png": noise(1)})
    (data_folder / originals.path(originals.hash_content(noise(1)))).unlink()
    extract_all()
    assert "missing" in Image.objects.get().error
    assert len(add(empty, {"a.png": noise(1)}).added) == 1
    extract_all()
    assert empty.images.live().get().features.exists()


def test_an_upload_does_not_trust_a_damaged_file_of_its_hash(empty):
    add(empty, {"a.png": noise(1)})
    originals.write(originals.hash_content(noise(1)), b"junk")
    add(empty, {"b.png": noise(1)})
    assert originals.read(originals.hash_content(noise(1))) == noise(1)


def test_the_api_takes_zips_and_paths_and_answers_before_extraction(empty, api):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("été/a.png", noise(1))
        file.writestr("__MACOSX/été/._a.png", b"junk")
    body = {
        "files": [upload("x", archive.getvalue()), upload("x", noise(2))],
        "paths": ["all.zip", "dog/b.png"],
    }
    answer = api.post("/api/v1/collections/empty/images", body).json()
    assert (answer["added"], answer["failed"]) == (2, [])
    assert labels(empty) == {"été/a.png": "été", "dog/b.png": "dog"}
    assert api.get("/api/v1/collections/empty").json()["pending"] == 2


def test_the_form_works_without_javascript(empty, editor):
    body = {"files": [upload("a.png", noise(1)), upload("<b>.txt", b"text")], "category": "Mine"}
    page = editor.post("/c/empty/add/", body).text
    assert "1 added, 0 already there, 1 refused." in page
    assert "&lt;b&gt;.txt" in page
    assert labels(empty) == {"a.png": "Mine"}


def drop(api, files, at=None):
    """As the page sends one batch."""
    body = {"files": [upload("file", data) for data in files.values()], "paths": list(files)}
    body["dropped_at"] = (at or timezone.now()).isoformat()
    return api.post("/api/v1/collections/empty/images", body).json()["added"]


@pytest.mark.parametrize(
    ("stored", "added"),
    [
        *((name, 0) for name in ("set/ant/1.png", "ant/1.png", "1.png", "all/set/ant/1.png")),
        *((name, 1) for name in ("crab/1.png", "other/ant/1.png", "t/ant/1.png", "ant/11.png")),
    ],
)
def test_a_dropped_file_is_known_with_more_or_fewer_folders_in_front(empty, api, stored, added):
    add(empty, {stored: noise(1)})
    assert drop(api, {"set/ant/1.png": noise(1)}) == added


def test_a_namesake_with_other_bytes_or_in_another_collection_does_not_hold_back_a_drop(empty, album, api):
    add(empty, {"1.png": noise(2)})
    add(album, {"1.png": noise(1)})
    assert drop(api, {"ant/1.png": noise(1)}) == 1


def test_what_is_dropped_with_a_folder_does_not_hold_it_back(empty, api):
    began = timezone.now()
    assert [drop(api, {name: noise(1)}, began) for name in ("1.png", "ant/1.png")] == [1, 1]


def test_a_dropped_folder_is_known_on_disk_but_a_copy_in_another_folder_is_kept(empty, api, tmp_path):
    drop(api, {"set/ant/1.png": noise(1)})
    folder = write_folder(tmp_path / "set", {"ant/1.png": noise(1), "copy/ant/1.png": noise(1)})
    ingest.add_files(empty, from_path(folder), ingest.Labels())
    assert labels(empty).keys() == {"set/ant/1.png", "copy/ant/1.png"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not allow such names")
def test_folders_whose_names_are_not_utf8_get_a_category_each_and_are_added_once(empty, tmp_path):
    add(empty, {"\ufffd\ufffd/0.png": noise(0)}, by_folder=False)
    folders = [os.fsdecode(word.encode("cp1251")) for word in ("Уж", "Ёж", "Як")]
    folder = write_folder(tmp_path / "nas", {f"{name}/{n}.png": noise(n) for n, name in enumerate(folders)})
    reports = [ingest.add_files(empty, from_path(folder, each), ingest.Labels()) for each in ("", "cp1251")]
    assert ([len(report.added) for report in reports], empty.categories.count()) == ([2, 0], 2)


def test_a_data_folder_is_passed_over(album, empty, data_folder):
    assert any((data_folder / "originals").iterdir())
    assert ingest.add_files(empty, from_path(data_folder), ingest.Labels()).seen == 0


def test_a_backup_among_the_pictures_is_passed_over(album, empty, api):
    backup = b"".join(api.get("/api/v1/export").streaming_content)
    assert drop(api, {"photos/backup.zip": backup, "photos/1.png": noise(1)}) == 1


def test_a_file_that_is_written_to_while_it_is_read_is_refused(empty, tmp_path):
    (path := tmp_path / "growing.png").write_bytes(noise(1))

    def copied_meanwhile():
        for source in sources.from_path(path):
            os.utime(path, ns=(1, 1))
            yield source

    report = ingest.add_files(empty, copied_meanwhile(), ingest.Labels())
    assert (report.added, "still being written" in report.failed[0].reason) == ([], True)


def test_a_sources_own_category_goes_before_its_folder(empty):
    source = sources.Source("folder/a.png", lambda: noise(1), metadata={"category": "stated"})
    ingest.add_files(empty, [source], ingest.Labels())
    assert empty.images.get().category.name == "stated"
