from contextlib import nullcontext
from datetime import date, timedelta

import numpy as np
import openpyxl
import pytest

from neurofuse.cohort.people import require_people
from neurofuse.cohort.table_rows import matched_rows
from neurofuse.cohort.visits import nearest, outcome
from neurofuse.config.participants import Conversion, ParticipantsTable, Pool
from neurofuse.errors import UserError
from neurofuse.features import KINDS
from neurofuse.io import tables
from neurofuse.io.dates import parse_dates
from tests.surveys import survey

VISITS = """id,visit,date,dx,age,rid
a,m12,2011-01-05,AD,71,1
a,bl,2010-01-01,MCI,70,1
b,bl,2010-06-01,CN,55,2
c,bl,2010-07-01,CN,n/a,3
"""


def people(folder, text=VISITS, **keys):
    (folder / "p.csv").write_text(text)
    return require_people(ParticipantsTable(path="p.csv", id="id", label="dx", **keys), folder)


def features(folder, text, listed, **keys):
    (folder / "f.csv").write_text(text)
    kind = KINDS["table"](**{"kind": "table", "path": "f.csv", "id": "id"} | keys)
    rows, row_of = matched_rows(kind, listed, folder)
    names = rows.block.features.tolist()
    return {i: dict(zip(names, rows.block.values[row], strict=True)) for i, row in row_of.items()}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"visit": "visit"}, "a_bl:MCI a_m12:AD b_bl:CN c_bl:CN"),
        ({"date": "date", "visits": "first"}, "a:MCI b:CN c:CN"),
        ({"date": "date", "visits": "last"}, "a:AD b:CN c:CN"),
        ({"where": {"Visit": "BL"}}, "a:MCI b:CN c:CN"),
        ({"where": {"visit": "bl"}, "visit": "visit"}, "a:MCI b:CN c:CN"),
        ({"where": {"visit": "bl", "age": {"min": 60}}}, "a:MCI"),
        ({"where": {"dx": {"other_than": ["AD"]}, "age": {"max": 70}}}, "a:MCI b:CN"),
        ({"visit": "visit", "exclude": ["a_m12", "b"]}, "a_bl:MCI c_bl:CN"),
    ],
)
def test_rows_are_chosen_and_nobody_vanishes(tmp_path, keys, expected):
    found = people(tmp_path, **keys)
    assert [f"{p.id}:{p.label}" for p in found.included] == expected.split()
    assert found.table.text("dx") == [person.label for person in found.included]
    assert {person.person for person in found.everyone} == {"a", "b", "c"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, r"a \(2 times\).*name the `visit`"),
        ({"where": {"visit": "baseline"}}, "no row has baseline under 'visit'. It holds: bl, m12"),
        ({"where": {"dx": {"min": 1}}}, "not a number"),
        ({"where": {"__import__('os')": "1"}}, "has no column"),
    ],
)
def test_faulty_choices_are_explained(tmp_path, keys, message):
    with pytest.raises(UserError, match=message):
        people(tmp_path, **keys)


def test_tables_join_by_id_by_another_column_and_by_visit(tmp_path):
    (tmp_path / "genes.csv").write_text("RID;apoe;age\n2;0;99\n1;2;99\n")
    (tmp_path / "tests.csv").write_text("id,when,mmse\na,M12,20\na,bl,26\n")
    join = [{"path": "genes.csv", "id": "rid"}, {"path": "tests.csv", "visit": "when"}]
    table = people(tmp_path, visit="visit", join=join).table
    assert [table.text(name) for name in ("apoe", "mmse", "age")] == [
        ["2", "2", "0", ""],
        ["26", "20", "", ""],
        ["70", "71", "55", "n/a"],
    ]
    with pytest.raises(UserError, match="several rows for a"):
        people(tmp_path, visit="visit", join={"path": "tests.csv"})


def test_a_table_s_rows_go_to_visits_by_name_by_date_or_to_all(tmp_path):
    listed = people(tmp_path, visit="visit", date="date")
    text = "id,v,d,x\na,m12,20 Dec 2010,2\na,bl,1 Feb 2010,1\nb,m06,1 Dec 2010,3\n"
    expected = {"a_bl": {"x": 1}, "a_m12": {"x": 2}}
    assert features(tmp_path, text, listed, visit="v", columns="x") == expected
    assert features(tmp_path, text, listed, date="d", within_days=60, columns="x") == expected
    assert features(tmp_path, "rid,x\n1,5\n", listed, id="rid") == {i: {"x": 5} for i in expected}


def test_censored_coded_and_categorical_cells(tmp_path):
    listed = people(tmp_path, where={"visit": "bl"})
    text = "id;abeta;apoe\na;>1700;E3E4\nb;< 200,5;e3e4\nc;-4;n/a\n"
    np.testing.assert_equal(
        features(tmp_path, text, listed, categorical="apoe", missing=[-4]),
        {
            "a": {"abeta": 1700, "apoe=E3E4": 1},
            "b": {"abeta": 200.5, "apoe=E3E4": 1},
            "c": {"abeta": np.nan, "apoe=E3E4": np.nan},
        },
    )
    with pytest.raises(UserError, match=r"'E3E4' on row 2.*`categorical`"):
        features(tmp_path, text, listed)


def test_an_item_serves_only_its_nearest_visit():
    def day(number):
        return date(2020, 1, 1) + timedelta(number)

    items = [(day(10), "early"), (day(60), "far"), (day(95), "x"), (day(95), "y"), (day(400), "z")]
    visits = {"bl": day(0), "m03": day(90), "m06": day(180)}
    assert nearest(visits, items, 100) == {"bl": ["early"], "m03": ["x", "y"]}


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ({12: "MCI", 24: "AD"}, "converter"),
        ({37: "AD"}, "converter"),
        ({35: "MCI"}, "stable"),
        ({36: "MCI", 60: "AD"}, "stable"),
        ({48: "MCI"}, "stable"),
        ({24: "MCI"}, "unknown"),
        ({24: "MCI", 60: "AD"}, "unknown"),
        ({}, "unknown"),
        ({12: "CN", 36: "MCI"}, "reverter"),
        ({12: "AD", 48: "MCI"}, "reverter"),
    ],
)
def test_outcomes_within_three_years(history, expected):
    start = date(2010, 1, 1)
    dated = [(start + timedelta(30.44 * month), label) for month, label in history.items()]
    assert outcome(Conversion(start="mci", end="AD", within_months=36), start, dated) == expected


@pytest.mark.parametrize(
    "cell",
    [
        "2024-02-13",
        "2024/2/13 09:30",
        "20240213",
        "13.02.2024",
        "2/13/24",
        "13-Feb-24",
        "Feb 13, 2024",
    ],
)
def test_dates_as_people_write_them(cell):
    assert parse_dates([cell, "n/a"], None, "here") == [date(2024, 2, 13), None]


def test_the_order_of_day_and_month_is_never_guessed():
    assert parse_dates(["01/02/2024", "13/02/2024"], None, "")[0] == date(2024, 2, 1)
    assert parse_dates(["01/02/2024"], "month_first", "") == [date(2024, 1, 2)]
    for cells, message in (["01/02/2024"], "date_order"), (["45123"], "no date"):
        with pytest.raises(UserError, match=message):
            parse_dates(cells, None, "")


def test_workbooks_keep_shown_zeros_and_never_guess_the_sheet(tmp_path):
    book = openpyxl.Workbook()
    for sheet, column in (book.active, "dx"), (book.create_sheet("CSF"), "tau"):
        sheet.append(["id", column, "when"])
        sheet.append([7, 1, date(2024, 2, 1)])
        sheet["A2"].number_format = "000"
    book.save(path := tmp_path / "b.xlsx")
    assert tables.read_table(path, "id", needs=["tau"]).rows == [["007", "1", "2024-02-01"]]
    assert tables.read_table(path, "id", sheet="csf").has("tau")
    with pytest.raises(UserError, match="Choose with `sheet`"):
        tables.read_table(path, "id")


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_CELLS"])
@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_table_past_a_limit_is_refused(tmp_path, monkeypatch, limit, name):
    book, rows = openpyxl.Workbook(), [["id", "x"], *[["a" * 9, "1"]] * 3000]
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    (tmp_path / "t.csv").write_text("\n".join(map(",".join, rows)))
    monkeypatch.setattr(tables, limit, 30_000 if limit == "MOST_BYTES" else 5000)
    with pytest.raises(UserError, match="too large"):
        tables.read_table(tmp_path / name, "id")


CONVERSION = {"start": "MCI", "end": "AD", "within_months": 36}


@pytest.mark.parametrize(
    "keys", [{"visits": "first"}, {"visit": "visit", "conversion": CONVERSION}]
)
def test_an_undated_visit_is_never_put_in_order(tmp_path, keys):
    with pytest.raises(UserError, match="'date' is empty for a visit of a"):
        people(tmp_path, VISITS.replace("2010-01-01", ""), date="date", **keys)


def test_ids_that_name_a_visit_share_a_history(tmp_path):
    text = VISITS.replace("a,m12", "a_MR2,m12").replace("a,bl", "a_MR1,bl")
    first, *_ = listed = people(
        tmp_path, text, date="date", visits="first", conversion=CONVERSION
    ).included
    assert (first.id, first.label, len(listed)) == ("a_MR1", "MCI-converter", 3)


def test_empty_keys_join_nothing_and_follow_up_is_never_lost_in_a_join(tmp_path):
    (tmp_path / "more.csv").write_text("rid,apoe\n1,2\n,9\n")
    listed = people(tmp_path, "id,dx,rid\na,AD,1\nb,CN,\n", join={"path": "more.csv", "id": "rid"})
    assert listed.table.text("apoe") == ["2", ""]
    (tmp_path / "dx.csv").write_text(VISITS)
    keys = {"visit": "visit", "date": "date", "conversion": CONVERSION}
    with pytest.raises(UserError, match="Make it the first table"):
        people(tmp_path, "id,visit\na,bl\n", join={"path": "dx.csv", "visit": "visit"}, **keys)


def test_pooled_cohorts_share_people_through_one_table_or_a_person_column(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("participant_id,who\ns1,x\n")

    def persons(first, second, **keys):
        tables = {n: {"path": path, **keys} for n, path in (("north", first), ("south", second))}
        return len({p.person for p in require_people(Pool(pool=tables), tmp_path).everyone})

    assert [persons("a", "b"), persons("a", "a"), persons("a", "b", person="who")] == [2, 1, 1]


@pytest.mark.parametrize(
    ("codes", "refused"),
    [
        ({"CN": "0", "AD": "3", "MCI": "12"}, True),
        ({"CN": "0", "AD": "34", "MCI": "012"}, True),
        ({"CN": "01", "AD": "12", "MCI": "012"}, False),
    ],
)
def test_a_code_that_gives_a_task_s_classes_away_is_refused(tmp_path, codes, refused):
    rows = [f"{dx}{n},{dx},{own[n % len(own)]}" for dx, own in codes.items() for n in range(9)]
    table, tasks = (
        "\n".join(["participant_id,dx,code", *rows]),
        {"t": {"positive": "AD", "negative": "CN"}},
    )
    modality = {"kind": "table", "path": "people.csv", "columns": "code"}
    cohort = {"tasks": tasks, "validation": {"folds": 3}}
    with pytest.raises(UserError, match="code is the label") if refused else nullcontext():
        assert len(survey(tmp_path, modality, table, cohort, label="dx").members["t"]) == 18
