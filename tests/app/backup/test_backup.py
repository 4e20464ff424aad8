import hashlib
import io
import json
import sqlite3
import tracemalloc
from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from django.contrib.auth.models import User
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from retrieval.errors import UserError
from retrieval.files.backup import records
from retrieval.models import ApiToken, Collection, Feature, Image, Job, LooseFile, ModelState
from retrieval.services.access import accounts
from retrieval.services.access.accounts import Role
from retrieval.services.backup import export, restore
from retrieval.services.catalogue import categories, collections, deletion
from retrieval.services.verification import verify
from retrieval.storage import originals
from retrieval.vision.descriptors import DESCRIPTORS
from tests import pictures
from tests.app.backups import committing, exported, lose_everything, restored
from tests.app.helpers import (
    add,
    bin_pictures,
    extract_all,
    ids,
    label_pictures,
    labels,
    run_jobs,
    upload,
)

FORMAT_1 = Path(__file__).with_name("backup-format-1.zip")


def contents():
    fields = ("collection__slug", "name", "sha256", "category__name", "status", "error", "due", "added_at")
    features = Feature.objects.values_list("image__name", "descriptor", "version", "vector")
    return (
        set(Collection.objects.values_list("name", "slug", "description", "created_at", "categories__name")),
        set(Image.objects.values_list(*fields, "size", "width", "height", "format", "media_type", "frames")),
        {(*row[:3], bytes(row[3])) for row in features},
    )


def rewritten(change):
    with ZipFile(FORMAT_1) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    change(entries)
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return file.getvalue()


def last(entries, folder):
    return [name for name in entries if name.startswith(folder)][-1]


def with_manifest(**fields):
    return lambda entries: entries.update(
        {"manifest.json": json.dumps(json.loads(entries["manifest.json"]) | fields)}
    )


def with_picture(**fields):
    """Changes a picture's record, and keeps the checksums right."""

    def change(entries):
        name = last(entries, "parts/")
        part = json.loads(entries.pop(name))
        part["pictures"][0] |= fields
        checksum = hashlib.sha256(data := json.dumps(part).encode()).hexdigest()
        entries[f"parts/{checksum}.json"] = data
        entries["manifest.json"] = entries["manifest.json"].replace(name[6:70].encode(), checksum.encode())

    return change


@committing
def test_everything_comes_back_as_it_was(album, editor, monkeypatch):
    monkeypatch.setattr(records, "PART_PICTURES", 5)
    collections.update(album, "Älbum <b>", "Holidays")
    categories.get_or_create_ids(album, ["nothing yet"])
    bin_pictures(album, ids(album, "cat/1"))
    add(album, {"cut.jpg": pictures.photograph("cat", 5)[:2000]})
    extract_all()
    token = accounts.create_token(editor.user)
    before, data = contents(), exported()
    lose_everything()
    User.objects.all().delete()

    assert restored(data).added == 13
    assert contents() == before
    assert accounts.has_role(user := accounts.find_token_user(token), Role.EDITOR)
    assert user.check_password("a long password")
    assert not user.is_superuser
    assert verify.check() == []


@committing
def test_an_export_shows_one_moment_and_holds_up_no_writer(album, monkeypatch):
    monkeypatch.setattr(records, "PART_PICTURES", 2)
    before, chunks = labels(album), export.stream(album, report := export.Report())
    data = next(chunks)
    label_pictures(album, ids(album), "changed")
    add(album, {"late.png": pictures.noise(1)})
    deletion.purge(album, album.images.filter(name="rocket/4.jpg"))
    originals.delete_unreferenced()
    data += b"".join(chunks)
    lose_everything()

    restored(data)
    del before["rocket/4.jpg"]
    assert labels(Collection.objects.get()) == before
    assert report.without_original == []


@committing
def test_a_lost_original_is_named_and_its_label_still_backed_up(album, data_folder, tmp_path):
    (data_folder / originals.path(album.images.get(name="cat/2.jpg").sha256)).write_bytes(b"rot")
    (earlier := tmp_path / "backup.zip").write_bytes(b"yesterday")
    report = export.to_file(earlier, None, lambda done, total: None)
    file = Path(report.file)
    assert (file.name, earlier.read_bytes()) == ("backup-incomplete.zip", b"yesterday")
    assert report.without_original == ["Album: cat/2.jpg"]
    assert file.stat().st_mode & 0o777 == 0o600
    lose_everything()
    assert restored(file.read_bytes()).without_original == 1
    assert labels(Collection.objects.get())["cat/2.jpg"] == "cat"


@committing
def test_a_backup_that_lacks_more_replaces_none_that_lacks_less(album, data_folder, tmp_path):
    def lose_and_export(*lost):
        for image in album.images.filter(name__in=lost):
            (data_folder / originals.path(image.sha256)).unlink()
        return Path(export.to_file(tmp_path / "b.zip", None, lambda done, total: None).file).name

    written = [
        lose_and_export(),
        lose_and_export("cat/1.jpg"),
        lose_and_export(),
        lose_and_export("cat/2.jpg"),
    ]
    assert written == ["b.zip", "b-incomplete.zip", "b-incomplete.zip", "b-incomplete-2.zip"]


@committing
def test_a_download_with_a_lost_original_holds_the_rest_and_names_it(album, administrator, data_folder):
    (data_folder / originals.path(album.images.get(name="cat/2.jpg").sha256)).unlink()
    data = administrator.get("/admin/export/").getvalue()
    assert b"Album: cat/2.jpg" in ZipFile(io.BytesIO(data)).read("MISSING.txt")
    assert administrator.get("/admin/").text.count("lacks the file of Album: cat/2.jpg") == 1
    lose_everything()
    administrator.post("/admin/restore/", {"file": upload("backup.zip", data)})
    run_jobs()
    console = administrator.get("/admin/").text
    assert "Pictures: 12 restored" in console
    assert console.count("lacks the file of Album: cat/2.jpg") == 2


@committing
def test_neither_an_empty_export_nor_another_installations_replaces_a_backup(empty, tmp_path):
    def export_again():
        return export.to_file(tmp_path / "backup.zip", None, lambda done, total: None)

    assert [export_again().pictures, export_again().pictures] == [0, 0]
    add(empty, {"1.png": pictures.noise(1)})
    full = Path(export_again().file).read_bytes()
    lose_everything()
    with pytest.raises(UserError, match="no pictures to export"):
        export_again()
    add(collections.create("Empty"), {"2.png": pictures.noise(2)})
    with pytest.raises(UserError, match="nothing that is in this installation"):
        export_again()
    assert (tmp_path / "backup.zip").read_bytes() == full
    lose_everything()
    restored(full)
    assert export_again().pictures == 1


@committing
def test_an_export_of_one_collection_replaces_only_a_backup_of_that_one(album, empty, tmp_path):
    def export_to(name, only):
        return export.to_file(tmp_path / name, only, lambda done, total: None).pictures

    add(empty, {"1.png": pictures.noise(1)})
    assert [export_to("all.zip", None), export_to("one.zip", empty), export_to("one.zip", empty)] == [
        13,
        1,
        1,
    ]
    with pytest.raises(UserError, match="holds “Album”"):
        export_to("all.zip", empty)


@committing
def test_a_failed_export_leaves_the_last_backup_alone(album, tmp_path):
    def fail(done, total):
        raise OSError("disk full")

    (folder := tmp_path / "backups").mkdir()
    (file := folder / "backup.zip").write_bytes(b"yesterday")
    with pytest.raises(OSError, match="disk full"):
        export.to_file(file, None, fail)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {"backup.zip": b"yesterday"}


@committing
def test_the_api_downloads_one_collection_without_users_and_restores_it(album, empty, api, data_folder):
    data = api.get("/api/v1/export?collection=album").getvalue()
    assert json.loads(ZipFile(io.BytesIO(data)).read("manifest.json"))["users"] == []
    lose_everything()
    job = api.post("/api/v1/restore", {"file": upload("backup.zip", data)}).json()
    run_jobs()
    result = api.get(f"/api/v1/restore/{job['id']}").json()["result"]
    assert (result["added"], result["collections"]) == (12, ["album"])
    assert list((data_folder / "restoring").iterdir()) == []
    assert api.post("/api/v1/restore", {"file": upload("backup.zip", b"words")}).status_code == 400
    assert not Job.objects.filter(state__in=Job.OPEN)


def test_a_backup_of_format_1_is_restored(dinov2):
    report = restored(FORMAT_1.read_bytes())
    assert set(Feature.objects.values_list("state", flat=True)) == {Feature.State.REQUESTED}  # They are PNGs.
    extract_all()
    collection = collections.find("noise")
    assert labels(collection) == {"grün/1.png": "grün", "2.png": None}
    assert collection.images.get(status=Image.Status.BINNED).name == "3.png"
    assert [category.name for category in collection.categories.all()] == ["empty", "grün"]
    assert (report.users, ApiToken.objects.count()) == (1, 1)
    assert verify.check() == []


def test_a_restore_overwrites_nothing_and_mends_files(data_folder):
    restored(FORMAT_1.read_bytes())
    collection = Collection.objects.get()
    label_pictures(collection, ids(collection, "grün"), "mine")
    deletion.purge(collection, collection.images.filter(name="2.png"))
    ApiToken.objects.all().delete()
    sha256 = collection.images.get(name="3.png").sha256
    (data_folder / originals.path(sha256)).write_bytes(b"rot")

    report = restored(FORMAT_1.read_bytes())
    assert (report.added, report.skipped, report.users) == (1, 2, 0)
    assert labels(collection) == {"grün/1.png": "mine", "2.png": None}
    assert originals.hash_content(originals.read(sha256)) == sha256
    assert not ApiToken.objects.exists()


def test_the_backups_administrator_takes_over_the_one_that_a_new_installation_made():
    accounts.first_administrator()
    restored(FORMAT_1.read_bytes())
    assert ApiToken.objects.get().user == User.objects.get()


def test_a_restore_cut_off_between_files_and_rows_leaves_no_damage_and_can_be_run_again(monkeypatch):
    def lose_database(*arguments):
        raise sqlite3.OperationalError

    with monkeypatch.context() as patch, pytest.raises(sqlite3.OperationalError):  # noqa: PT012
        patch.setattr(restore, "_insert", lose_database)
        restored(FORMAT_1.read_bytes())
    assert verify.check() == []
    assert restored(FORMAT_1.read_bytes()).added == 3


def test_features_of_another_version_become_due_and_models_are_turned_on(monkeypatch):
    monkeypatch.setitem(DESCRIPTORS, "hu", replace(DESCRIPTORS["hu"], version=99))
    restored(rewritten(with_manifest(models=["siglip2", "unheard-of"])))
    assert not Feature.objects.filter(descriptor="hu").exists()
    assert set(Image.objects.values_list("due", flat=True)) == {Image.DUE_NOW}
    assert ModelState.objects.get().name == "siglip2"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda entries: entries.pop("manifest.json"), "not a backup"),
        (lambda entries: entries.pop(last(entries, "originals/")), "is missing"),
        (lambda entries: entries.update({last(entries, "originals/"): b"other"}), "fails its checksum"),
        (lambda entries: entries.update({last(entries, "vectors/"): b"other"}), "fails its checksum"),
        (with_manifest(version=records.VERSION + 1, collections="different"), "Upgrade cbir"),
        (with_picture(sha256="../../outside"), "not valid at pictures.0.sha256"),
        (with_picture(format="HTML"), "format that is not known"),
        (with_picture(width=-1), "not valid at pictures.0.width"),
    ],
)
def test_a_damaged_backup_is_refused_before_anything_changes(change, message, data_folder):
    with pytest.raises(UserError, match=message):
        restored(rewritten(change))
    assert not any(model.objects.exists() for model in (Collection, User, LooseFile))
    assert not (data_folder / "originals").exists()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(place=st.integers(0, FORMAT_1.stat().st_size - 1), cut=st.booleans())
def test_a_changed_byte_or_a_cut_is_refused_or_harmless(place, cut):
    restored(data := FORMAT_1.read_bytes())
    before = contents()
    Collection.objects.all().delete()
    try:
        restored(data[:place] if cut else data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :])
    except UserError:
        assert not Collection.objects.exists()
    else:
        assert contents() == before


@committing
def test_an_export_holds_one_original_at_a_time(empty):
    add(empty, {f"{seed}.png": pictures.noise(seed) + bytes(20_000_000) for seed in (1, 2)})
    tracemalloc.start()
    size = sum(map(len, export.stream(None, export.Report())))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (size > 40_000_000, peak < 30_000_000) == (True, True)
