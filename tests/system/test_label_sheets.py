"""Label sheets and foreign names through real commands."""

import pytest

from tests.pictures import noise, write_folder


@pytest.fixture
def site(install, dinov2):
    site = install()
    write_folder(site.folder, {"ant/1.png": noise(1), "crab/1.png": noise(2), "crab/猫.png": noise(3)})
    return site


def test_ingest_refuses_a_bad_sheet_before_it_adds_anything(site):
    sheets = {"--encoding": "1.png,forêt", "No row matches": "1.png,either\nbee/2.png,bee"}
    for cause, text in sheets.items():
        (site.folder / "a.csv").write_text(text, "cp1252")
        done = site.run("ingest", "ant", "crab", "-c", "new", "--labels", "a.csv", check=False)
        assert (done.returncode, cause in done.stderr) == (1, True)
    assert not list((site.folder / "data").glob("originals/*"))
    assert "no collection" in site.run("labels", "-c", "new", check=False).stderr


def test_rows_may_begin_with_the_ingested_folder_and_any_name_can_be_printed(site):
    (site.folder / "a.csv").write_text(
        "x,y,z\nant/1.png,forêt,a\ncrab/1.png,mer,b\nbee/1.png,bee,c", "cp1252"
    )
    answers = ["--encoding", "cp1252", "--category-column", "y"]
    site.run("ingest", "ant", "crab", "-c", "new", "--labels", "a.csv", *answers)
    site.env["PYTHONIOENCODING"] = "cp1252"
    search = site.start("search", "ant/1.png", "-c", "new")
    assert search.wait(120) == 0
    rows = [line.split()[2:] for line in search.log.read_text("cp1252").splitlines()[-3:]]
    assert rows[0] == ["confirmed", "forêt", "1.png"]
    assert sorted(rows[1:]) == [["\\u732b.png"], ["mer", "1.png"]]
