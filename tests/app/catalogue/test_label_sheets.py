import pytest
from django.db import connection

from retrieval.files.sheets import labels as label_files
from retrieval.services.catalogue import changes
from tests.app.helpers import add, ids, label_pictures, labels, upload
from tests.pictures import noise

API = "/api/v1/collections/album"
DOUBTFUL = "filename,target,split\ncat/1.jpg,forêt,train\n".encode("cp1252")


def test_a_spreadsheet_file_labels_pictures_and_its_bad_rows_are_reported(album, editor):
    sheet = "My labels\r\n\r\nFile name;Label\r\ncat\\1.jpg;Möbel\r\n2.jpg;x\r\ngone.jpg;y\r\ncat/3.jpg;"
    sheet = (sheet + "x" * 201).encode("utf-16")
    report = editor.post("/c/album/labels/", {"file": upload("labels.csv", sheet)}, follow=True)
    problems = report.context["change"].report["problems"]
    assert labels(album)["cat/1.jpg"] == "Möbel"
    assert [(problem["line"], problem["name"]) for problem in problems] == [
        (5, "2.jpg"),
        (6, "gone.jpg"),
        (7, "cat/3.jpg"),
    ]


def test_an_encoding_can_be_named(album, api):
    sheet = "cat/1.jpg;סוס".encode("cp1255")
    assert api.post(f"{API}/labels.csv", {"file": upload("a.csv", sheet), "encoding": "x"}).status_code == 400
    api.post(f"{API}/labels.csv", {"file": upload("a.csv", sheet), "encoding": "cp1255"})
    assert labels(album)["cat/1.jpg"] == "סוס"


def test_exported_labels_read_back_the_same_and_hold_no_formula(album, api):
    add(album, {"=1+1.png": noise(1)}, category="@SUM(A1)")
    add(album, {"=1+1.png": noise(2)}, category="-other")
    before = set(album.images.values_list("id", "category__name"))
    exported = b"".join(api.get(f"{API}/labels.csv").streaming_content)
    assert b'"\'=1+1.png","\'@SUM(A1)"' in exported
    label_pictures(album, ids(album), "")
    answer = api.post(f"{API}/labels.csv", {"file": upload("labels.csv", exported)}).json()
    assert (answer["count"], answer["problems"]) == (14, [])
    assert set(album.images.values_list("id", "category__name")) == before


def test_the_api_names_each_answer_that_it_needs_and_changes_nothing_before(album, api):
    before, answers = labels(album), {}
    for option, value in {"encoding": "cp1252", "category_column": "target"}.items():
        asked = api.post(f"{API}/labels.csv", {"file": upload("a.csv", DOUBTFUL)} | answers)
        assert (asked.status_code, labels(album)) == (400, before)
        assert f"`{option}`" in asked.json()["detail"]
        answers[option] = value
    api.post(f"{API}/labels.csv", {"file": upload("a.csv", DOUBTFUL)} | answers)
    assert labels(album) == before | {"cat/1.jpg": "forêt"}


def test_the_page_keeps_the_file_while_it_asks_and_only_a_post_imports(album, editor):
    before = labels(album)
    asked = editor.post("/c/album/labels/", {"file": upload("a.csv", DOUBTFUL)}, follow=True)
    assert all(text in asked.text for text in ("forêt", "foręt"))
    answers = {"sheet": asked.context["given"]["sheet"], "encoding": ["cp1250", "cp1252"]}
    assert "split: train" in editor.post("/c/album/labels/", answers, follow=True).text
    answers["category_column"] = ["2", ""]
    assert (editor.get("/c/album/labels/", answers).status_code, labels(album)) == (200, before)
    editor.post("/c/album/labels/", answers)
    assert labels(album) == before | {"cat/1.jpg": "forêt"}


def test_a_kept_sheet_is_its_uploaders_alone(album, editor, administrator):
    address = editor.post("/c/album/labels/", {"file": upload("a.csv", DOUBTFUL)}).url
    assert [each.get(address).status_code for each in (editor, administrator)] == [200, 404]


def test_a_stored_file_cannot_be_named_as_a_sheet(album, editor):
    assert editor.get("/c/album/labels/", {"sheet": album.images.first().sha256}).status_code == 404


def test_a_sheet_of_which_no_row_matches_is_an_error(album, api):
    answer = api.post(f"{API}/labels.csv", {"file": upload("a.csv", b"none.jpg,x\n" * 5000)})
    assert (answer.status_code, album.changes.count()) == (400, 0)
    assert answer.json()["detail"].startswith("a.csv: No row matches a picture (5,000 tried).")
    assert len(answer.content) < 500


def test_the_first_unused_rows_are_listed_and_all_are_counted(album, api):
    sheet = upload("a.csv", b"cat/1.jpg,x\n" + b"none.jpg,x\n" * 5000)
    answer = api.post(f"{API}/labels.csv", {"file": sheet}).json()
    assert (answer["count"], len(answer["problems"]), answer["unused"]) == (1, 100, 5000)


def test_the_row_of_a_binned_picture_does_not_label_its_namesake(album, api):
    changes.apply(album, changes.Bin(ids=add(album, {"a.png": noise(1)}).added))
    add(album, {"x/a.png": noise(2)})
    answer = api.post(f"{API}/labels.csv", {"file": upload("a.csv", b"a.png,y")}).json()
    assert ("in the bin" in answer["detail"], labels(album)["x/a.png"]) == (True, "x")


@pytest.mark.parametrize("route", [f"{API}/labels.csv", "/c/album/labels/"])
def test_a_sheet_is_read_outside_any_transaction(album, editor, monkeypatch, route):
    depths, match = [], label_files.match_sheet

    def watched(*arguments):
        depths.append(len(connection.atomic_blocks))
        return match(*arguments)

    monkeypatch.setattr(label_files, "match_sheet", watched)
    editor.post(route, {"file": upload("a.csv", b"cat/1.jpg,x")})
    assert (depths, labels(album)["cat/1.jpg"]) == ([len(connection.atomic_blocks)], "x")
