import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurofuse.errors import UserError
from neurofuse.io.cells import parse_numbers
from neurofuse.io.tables import read_table

CLEAN = "id,group,tau\n007,Démence,1234.5\n008,CN,\n"
SAVED = {
    "clean": CLEAN.encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac lines": CLEAN.replace("\n", "\r").encode(),
    "windows code page": CLEAN.encode("cp1252"),
    "excel unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "no last line end": CLEAN.strip().encode(),
    "a note over two lines": CLEAN.replace("tau", "tau,note").replace(".5", '.5,"a\nb"').encode(),
    "grouped thousands": CLEAN.replace("1234.5", '"1,234.5"').encode(),
    "german thousands": CLEAN.replace(",", ";").replace("1234.5", "1.234,5").encode(),
    "title": f"Export, week 3\n\n{CLEAN}".encode(),
    "separator hint": f"sep=,\n{CLEAN}".encode(),
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,,\n").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "header case": CLEAN.replace("id,group,tau", "ID,Group,TAU").encode(),
    "missing spelled out": CLEAN.replace("CN,", "CN,#N/A").encode(),
    "short last row": CLEAN.replace("CN,", "CN").encode(),
}


def assert_reads_clean(path):
    table = read_table(path, "id")
    assert table.ids("id") == ["007", "008"]
    assert table.text("group") == ["Démence", "CN"]
    np.testing.assert_array_equal(table.numbers(["tau"]), [[1234.5], [np.nan]])


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    (tmp_path / "t.csv").write_bytes(SAVED[form])
    assert_reads_clean(tmp_path / "t.csv")


def test_a_workbook_is_read_from_the_sheet_that_has_the_column(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "none"])
    sheet = book.create_sheet()
    for row in ["Title"], ["id", "group", "tau"], ["007", "Démence", 1234.5], ["008", "CN"]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert_reads_clean(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,tau\na,high\n", "'high' on row 2: not a number"),
        ("id,tau\na,1_0\n", "not a number"),
        ("id,tau\na,inf\n", "not a number"),
        ("id;tau\na;1,234\n", "ambiguous"),
        ("id;tau\na;1,5\nb;2.5\n", "not a number"),
        ("id;tau\na;1.125\nb;987\n", "ambiguous"),
        ('id,tau,note\na,1,"moved\nb,2,\nc,3,\n', "quote .* on row 2 swallows"),
        ('id\ttau\tnote\na\t1\t"\nb\t2\t"\nc\t3\t\n', "on row 2 swallows"),
        ("id abeta tau\na  225.1\n", "row 2 has 2 cells"),
        ("id,tau,ptau\na,225.1,3\nb,22", "row 3 has 2 cells"),
        ("id,tau\na,1,5\n", "row 2 has 3 cells"),
        ("id,tau,tau\na,1,2\n", "2 columns named 'tau'"),
        ("id,taus\na,1\n", "no column 'tau'. Did you mean 'taus'"),
        ("ids,tau\na,1\n", "no column 'id'. Did you mean 'ids'"),
        ("", "holds no table"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        read_table(tmp_path / "t.csv", "id").numbers(["tau"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("2.512 250,5", None),
        ("1,125 250.5", None),
        ("2.512 250.5", [2.512, 250.5]),
        ("2,512 250,5", [2.512, 250.5]),
        ("2.512 250", [2.512, 250]),
        ("2.51 250,5", [2.51, 250.5]),
        ("1.125 0,5 987 0,5", [1125, 0.5, 987, 0.5]),
        ("1.125 0,5 987 0,5 . 0,5", [1125, 0.5, 987, 0.5, np.nan, 0.5]),
        ("1.125 1 987 . 2.250 3", None),
        ("1,5 NA . 2 - 3", [1.5, np.nan, np.nan, 2, np.nan, 3]),
    ],
)
def test_one_column_s_decimal_mark_never_multiplies_another(cells, expected):
    if expected:
        np.testing.assert_array_equal(parse_numbers(cells.split(), width=2), expected)
    else:
        with pytest.raises(UserError, match="ambiguous"):
            parse_numbers(cells.split(), width=2)


def test_empty_and_repeated_ids_are_listed_together(tmp_path):
    (tmp_path / "t.csv").write_text("id,x\na,1\n,2\na,3\n")
    with pytest.raises(UserError, match=r"(?s)empty on row 3.*a \(2 times\)"):
        read_table(tmp_path / "t.csv", "id").ids("id")


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False)), st.sampled_from(".,"))
def test_numbers_survive_either_decimal_mark(numbers, mark):
    numbers = [0.5, *numbers]
    cells = [repr(number).replace(".", mark) for number in numbers]
    np.testing.assert_array_equal(parse_numbers([*cells, "n/a"]), [*numbers, np.nan])
