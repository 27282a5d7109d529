import datetime
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pytest

from zoo_data.errors import InputError
from zoo_data.tables import sheets
from zoo_data.tables.table import parse_seconds, read_table

CLEAN = "subject,frame_labels,label\n007,é a.csv,2.5\nNA,b.csv,1\n"
SEMICOLONS = CLEAN.replace(",", ";").replace("2.5", "2,5")


@pytest.fixture
def table(tmp_path):
    def read(content, required=("label",)):
        path = tmp_path / "t.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, required)

    return read


def workbook(rows, **formats):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, number_format in formats.items():
        book.active[cell].number_format = number_format
    return book


@pytest.fixture
def saved(tmp_path):
    def read(book, required=("label",)):
        book.save(tmp_path / "t.xlsx")
        return read_table(tmp_path / "t.xlsx", required)

    return read


FORMS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "quoted decimal comma": CLEAN.replace("2.5", '"2,5"'),
    "header spelling": CLEAN.replace("subject,frame_labels,label", " SUBJECT ,Frame Labels,Label (0-10)"),
    "title": "Ward 3, nights, a, b, c, d, e, f, g, h, i\nlabel;ratings\n\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n , ,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "padding": CLEAN.replace(",", "\u00a0 , ").replace("b.csv\u00a0", '"b.csv"'),
    "trailing delimiter": CLEAN.replace("2.5", "2.5,"),
    "short rows": CLEAN.replace(",label\n", ",label,notes\n"),
    "two-line note": CLEAN.replace(",label\n", ",label,notes\n").replace("2.5", '2.5,"a;\n""b"""'),
    "unused duplicates": CLEAN.replace(",label\n", ",label,x,x\n").replace("2.5", "2.5,a,b"),
    "repeated header": CLEAN.replace("NA,", "subject,frame_labels,label\nNA,"),
    "total": CLEAN + "Total,,3.5\n",
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_every_form_reads_like_the_clean_file(table, content):
    read = table(content, ["subject", ("level", "label")])
    assert read.text("subject") == ["007", "NA"]
    assert read.text("frame_labels") == ["é a.csv", "b.csv"]
    assert read.numbers("label").tolist() == [2.5, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("Title\nvideo;pain\na;1\n", "no column 'label'.*video, pain"),
        (CLEAN.encode("cp1252"), "line 2.*CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("label\n1\n".encode("utf-16-le"), "CSV UTF-8"),
        (b"PK\3\4 cut short", "damaged"),
        ("a,label\nx,2,5\n", "row 2 has 3 cells, but the header has 2"),
        ('label,note\n1,"ow\n2,\n3,"ouch\n', "row 2.*quotation mark"),
        ("label,Label\n1,2\n", "columns 1 and 2 are both called 'label'"),
        ("Title\n\nlabel\n1\n\n3?\n", r"t\.csv, row 6, column 'label': '3\?' is not a number"),
        ("label\ninf\n", "not a number"),
        ("label\n1_0\n", "not a number"),
        ('label,a\n"1,200",\n', "could mean 1200 or 1.2"),
        ("label;a\n600;\n1.200;\n", "row 3.*could mean 1200 or 1.2"),
        ("label\ta\n0,5\t\n1.200\t\n", "could mean"),
        ('label,a\n"1,200.5",\n"1,500",\n', "could mean 1500"),
    ],
)
def test_what_is_unclear_is_refused(table, content, message):
    with pytest.raises(InputError, match=message):
        table(content).numbers("label")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,200"], [1.2]),
        (["0.5", "1.200"], [0.5, 1.2]),
        (["1.200,5", "1\u00a0300", "1,400.5"], [1200.5, 1300, 1400.5]),
        (["\u22121", "+2", "1E-2"], [-1, 2, 0.01]),
        (["", "N/A", "-", "NaN", "1"], [np.nan] * 4 + [1]),
    ],
)
def test_numbers(table, cells, values):
    read = table("a;label\n" + "".join(f"x;{cell}\n" for cell in cells))
    np.testing.assert_array_equal(read.numbers("label"), values)


def test_labels_are_all_numbers_or_all_names(table):
    assert table("label\n1\nn/a\n2.5\n").labels("label") == [1, None, 2.5]
    assert table("label\npd\nPD\nPD\nnone\nNA\n-\n").labels("label") == ["PD"] * 3 + ["none", None, None]
    assert table("label\n+\n-\n").labels("label") == ["+", "-"]
    with pytest.raises(InputError, match=r"row 3.*'none' is text among numbers"):
        table("label\n1\nnone\n").labels("label")


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("1,5", 1.5), ("1:30", 90), ("75:00", 4500), (" 1:02:03.5", 3723.5)]
)
def test_parse_seconds(text, seconds):
    assert parse_seconds(text) == seconds


@pytest.mark.parametrize("text", ["", "nan", "1e999", "1:75", "1:5", "1:75:00", "0:00:01:12", "2:30 PM"])
def test_parse_seconds_refuses(text):
    with pytest.raises(ValueError):
        parse_seconds(text)


def test_the_unit_in_a_header_counts(table):
    for header, cell in [("Time (s)", "90"), ("time [ms]", "90000"), ("Time (min)", "1.5")]:
        assert table(f"{header}\n{cell}\n", ["time"]).seconds("time").tolist() == [90]
    for header, cell in [("time (frames)", "90"), ("time (hh:mm)", "0:10"), ("time (min)", "1:30")]:
        with pytest.raises(InputError, match="unit"):
            table(f"{header}\n{cell}\n", ["time"]).seconds("time")


def test_limits_and_missing_files(table, saved, tmp_path, monkeypatch):
    for path, message in [(tmp_path / "none.csv", "does not exist"), (tmp_path, "cannot be read")]:
        with pytest.raises(InputError, match=message):
            read_table(path, ["label"])
    monkeypatch.setattr(sheets, "MAX_WORKBOOK_BYTES", 100)
    with pytest.raises(InputError, match="limit for a workbook"):
        saved(workbook([["label"]]))
    monkeypatch.setattr(sheets, "MAX_ROWS", 3)
    with pytest.raises(InputError, match="over 3 rows"):
        table("label\n" + "1\n" * 4)
    monkeypatch.setattr(sheets, "MAX_BYTES", 3)
    with pytest.raises(InputError, match="MB, the limit"):
        table("label\n")


@pytest.mark.parametrize(("rows", "columns"), [(4000, 50), (200, 1000)])
def test_a_table_takes_little_more_memory_than_its_file(tmp_path, rows, columns):
    header = ",".join(["label", *(f"x{number}" for number in range(columns))])
    (path := tmp_path / "t.csv").write_text("\n".join([header, *(str(row) + ",0.25" * columns for row in range(rows))]))
    tracemalloc.start()
    read = read_table(path, ["label"])
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 3 * path.stat().st_size
    assert read.numbers("label").tolist() == list(range(rows)) and read.row_numbers[-1] == rows + 1


def test_workbook_cells_read_as_they_are_shown(saved):
    book = workbook([["Ward 3"], [], ["Subject", "Label"], [7, 0.1 + 0.2], [None, 2], [12.0, "1,5"]], A4="000")
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("A4:A5")
    book.active["XFD1048576"].number_format = "0"
    read = saved(book)
    assert read.text("subject") == ["007", "007", "12"]
    assert read.numbers("label").tolist() == [0.3, 2, 1.5]
    assert list(read.row_numbers) == [4, 5, 6]


def test_the_one_visible_sheet_with_the_columns_is_read(saved):
    book = workbook([["Notes"]])
    for name, label in [("old", 1), ("new", 2)]:
        book.create_sheet(name).append(["label"])
        book[name].append([label])
    with pytest.raises(InputError, match="'old' and 'new'"):
        saved(book)
    book["old"].sheet_state = "hidden"
    assert saved(book).text("label") == ["2"]


@pytest.mark.parametrize(
    ("stored", "number_format", "seconds"),
    [
        (datetime.time(0, 10), "h:mm:ss", 600),
        (datetime.time(1, 10), "h:mm:ss", 4200),
        (datetime.time(0, 1, 30, 500_000), "mm:ss.0", 90.5),
        (datetime.timedelta(minutes=75), "[mm]:ss", 4500),
        (datetime.time(0), "h:mm", 0),
        (datetime.time(10), "h:mm", None),
        (datetime.time(0, 30), "h:mm", None),
        (datetime.time(10), "mm:ss", None),
        (datetime.timedelta(hours=45), "[h]:mm:ss", None),
    ],
)
def test_time_cells(saved, stored, number_format, seconds):
    read = saved(workbook([["label", "time"], [1, stored]], B2=number_format))
    assert read.text("label") == ["1"]
    if seconds is None:
        with pytest.raises(InputError, match=r"row 2, column 'time'.*ten hours"):
            read.seconds("time")
    else:
        assert read.seconds("time").tolist() == [seconds]


def test_formulas_give_their_stored_result(saved, tmp_path):
    read = saved(workbook([["label", "x"], ["=1+2", "a"], ['=""', "b"]]))
    with pytest.raises(InputError, match=r"row 2.*formula with no stored result"):
        read.numbers("label")
    with zipfile.ZipFile(read.path) as source, zipfile.ZipFile(tmp_path / "computed.xlsx", "w") as computed:
        for name in source.namelist():
            xml = source.read(name).replace(b"1+2</f>", b"1+2</f><v>3</v>")
            computed.writestr(name, xml.replace(b'<c r="A3"', b'<c t="str" r="A3"'))
    assert read_table(tmp_path / "computed.xlsx", ["label"]).text("label") == ["3", ""]
