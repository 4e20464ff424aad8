import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval import limits
from retrieval.errors import UserError
from retrieval.files.labels import LabelRow, Problem, match_rows, read_labels, write_labels
from retrieval.files.tables import write_csv

TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from("=+-@'\",; \t\r\n"))
PICTURES = [(1, "horse/1.jpg", "aa"), (2, "dog/1.jpg", "bb"), (3, "dog/Café.png", "cc"), (4, "2.jpg", "dd")]


def read(data):
    return [(row.name, row.category) for row in read_labels(data)]


def match(*rows, pictures=PICTURES):
    return match_rows([LabelRow(line, *row) for line, row in enumerate(rows, 1)], pictures)


@pytest.mark.parametrize(
    "text",
    [
        "name,category\na.jpg,cat\nb.jpg,dog\n",
        "a.jpg,cat\rb.jpg,dog",
        "cat,a.jpg\ndog,b.jpg",
        "Datei;Kategorie\r\na.jpg;cat\r\n;\r\n\r\nb.jpg;dog\r\n",
        "Label\tFile name\ncat\ta.jpg\ndog\tb.jpg\n",
        "sep=|\na.jpg|cat\nb.jpg|dog\n",
        "My pictures, sorted;;\n;;\nKuva;Luokka;\na.jpg;cat;\nb.jpg;dog;\n",
        "My pictures\nExported,2024-01-01\n\nname,category\na.jpg,cat\nb.jpg,dog\n",
        "Labels for a.jpg\nname,category\na.jpg,cat\nb.jpg,dog\n",
        ",image,notes,class\n0,a.jpg,sharp,cat\n1,b.jpg,,dog\n",
        "id,name,path,class_id,label\n1,Tom,a.jpg,0,cat\n2,Rex,b.jpg,1,dog\n",
        "1,a.jpg,cat\n2,b.jpg,dog\n",
        ' name , category \n a.jpg , "cat"\nb.jpg, dog \n',
        "name,category\na.jpg,cat\nname,category\nb.jpg,dog\n",
    ],
)
def test_sheets_as_people_lay_them_out_read_alike(text):
    assert read(text.encode()) == [("a.jpg", "cat"), ("b.jpg", "dog")]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *((encoding, "café 猫") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        ("utf-16-le", "cat dog"),
        ("cp1252", "crème été"),
        ("cp1252", "niño montaña"),
        ("cp1252", "Käse Vögel"),
        ("cp1251", "кот"),
        ("cp1250", "kůň pláž"),
        ("cp1253", "άλογο"),
        ("cp949", "고양이"),
        ("cp932", "写真 風景"),
        ("gbk", "风景 动物 建筑"),
    ],
)
def test_the_encodings_that_excel_saves_are_read(encoding, words):
    rows = [(f"img_{i:02}.jpg", word) for i, word in enumerate(words.split())]
    assert read(("name;category\r\n" + "".join(f"{a};{b}\r\n" for a, b in rows)).encode(encoding)) == rows


def test_unlabelled_rows_at_the_top_are_kept():
    assert read(b"Kuva,Luokka\na.jpg,\nb.jpg,dog\n") == [("a.jpg", ""), ("b.jpg", "dog")]


def test_rows_keep_their_line_numbers_and_may_be_unlabelled():
    rows = read_labels(b'name,category\n\na.jpg,"two\nlines"\nb.jpg\n')
    assert rows == [LabelRow(3, "a.jpg", "two\nlines"), LabelRow(5, "b.jpg", "")]


@pytest.mark.parametrize("first", ["7,photo", "7,cat"])
@pytest.mark.parametrize("second", ["8,class", "8.jpg,dog"])
def test_a_first_row_of_labels_is_not_taken_for_a_header(first, second):
    assert read(f"{first}\n{second}".encode()) == [tuple(first.split(",")), tuple(second.split(","))]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"PK\x03\x04", "workbook"),
        (b"a.jpg\nb.jpg\n", "one column"),
        (b"a.jpg,cat,indoors\n", "column 2 or 3"),
        (b"file,class,label\na.jpg,cat,pet\n", "column 2 or 3"),
        (b"x,y,z\n", "which column holds the pictures' names"),
        (b'a.jpg,cat\nb.jpg,"dog\nc.jpg,cat\n', "Line 2 is not valid CSV"),
        (b"name,category\na.jpg,cats, big\n", "Line 2 has more cells"),
    ],
)
def test_a_sheet_in_doubt_is_refused_with_the_cause(data, cause):
    with pytest.raises(UserError, match=cause):
        read_labels(data)


def test_a_sheet_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "CSV_BYTES", limits.MB)
    with pytest.raises(UserError, match="larger than 1 MB"):
        read_labels(b"a.jpg,cat\n" * 200_000)


@settings(max_examples=150)
@given(st.lists(st.tuples(TEXT, TEXT, st.just("ab12")), max_size=5))
def test_exported_labels_read_back_the_same(rows):
    labels = read_labels("".join(write_labels(rows)).encode())
    assert [(row.name, row.category, row.sha256) for row in labels] == rows


@given(TEXT)
def test_no_text_cell_begins_as_a_formula(text):
    [_, [cell]] = csv.reader(io.StringIO("".join(write_csv(["text"], [[text]])), newline=""))
    assert not cell.lstrip().startswith(tuple("=+-@"))
    assert cell in (text, f"'{text}")


def test_a_table_has_a_bom_and_bare_numbers():
    assert list(write_csv(["a", "b", "c"], [["-1", -1, -0.5]])) == [
        '\ufeff"a","b","c"\r\n',
        '"\'-1",-1,-0.5\r\n',
    ]


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        ("horse/1.jpg", 1),
        (".\\horse\\1.jpg", 1),
        ("DOG/cafe\u0301.PNG", 3),
        ("café.png", 3),
        ("C:\\Users\\me\\dog\\1.jpg", 2),
        ("horse/1", 1),
        ("horse/1.png", 1),
        ("Café", 3),
        ("/home/me/2", 4),
    ],
)
def test_a_row_finds_its_picture_however_it_is_spelt(name, picture):
    matches = match((name, "x"))
    assert (matches.categories, matches.problems) == ({picture: "x"}, [])


def test_rows_that_match_no_picture_or_several_are_reported():
    matches = match(("cat/1.jpg", "x"), ("1.jpg", "x"), ("2.jpg", ""))
    assert matches.categories == {4: ""}
    assert matches.problems == [
        Problem(1, "cat/1.jpg", "No picture has this name."),
        Problem(2, "1.jpg", "2 pictures match this name."),
    ]


def test_the_exact_name_goes_before_a_similar_one():
    pictures = [(1, "a.jpg", "aa"), (2, "A.jpg", "bb"), (3, "x/a.jpg", "cc")]
    assert match(("a.jpg", "p"), ("A.jpg", "q"), pictures=pictures).categories == {1: "p", 2: "q"}


def test_the_hash_tells_namesakes_apart():
    pictures = [(1, "a.jpg", "aa"), (2, "a.jpg", "bb")]
    assert match(("a.jpg", "p", "bb"), ("a.jpg", "q", "aa"), pictures=pictures).categories == {2: "p", 1: "q"}


def test_rows_that_contradict_each_other_label_nothing():
    matches = match(("2.jpg", "cat"), ("2.jpg", "dog"), ("dog/1.jpg", "dog"), ("dog/1.jpg", "Dog"))
    assert matches.categories == {2: "dog"}
    assert [(problem.line, problem.reason[:6]) for problem in matches.problems] == [
        (1, "Line 2"),
        (2, "Line 1"),
    ]


def test_a_looser_row_gives_way_to_an_exact_one():
    matches = match(("old/2.jpg", "cat"), ("2.jpg", "dog"))
    assert (matches.categories, [problem.line for problem in matches.problems]) == ({4: "dog"}, [1])


def test_many_rows_for_many_namesakes_are_all_reported():
    pictures = [(i, f"{i}/a.jpg", "aa") for i in range(20_000)]
    matches = match(*[("a.jpg", "x", "aa")] * 20_000, pictures=pictures)
    assert {problem.reason for problem in matches.problems} == {"20,000 pictures match this name."}
