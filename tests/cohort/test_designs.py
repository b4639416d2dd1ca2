import re

import numpy as np
import pytest

from neurofuse.cohort.designs import given_folds
from neurofuse.errors import UserError
from tests.surveys import survey

IDS = [f"p{n:02}" for n in range(24)]
TABLE = "participant_id,dx,hospital,twin,x\n" + "".join(
    f"{id_},{'AB'[n % 2]},{('North', 'South', 'West')[n // 8]},t{n // 2},{n * 7 % 5}\n"
    for n, id_ in enumerate(IDS)
)


def folds(folder, design, table=TABLE, cohort=(), **participants):
    keys = {
        "tasks": {"t": {"positive": "A", "negative": "B"}},
        "validation": {"design": design, "inner_folds": 2},
        **dict(cohort),
    }
    modality = {"kind": "table", "path": "people.csv", "columns": "x"}
    found = survey(folder, modality, table, keys, label="dx", **participants)
    return given_folds(found.settings.validation.design, found.members["t"], folder).tolist()


def own(folder, text, **keys):
    (folder / "splits.csv").write_text(text)
    return folds(folder, {"splits": "splits.csv"}, **keys)


def listed(cells, header="participant_id,fold"):
    return header + "\n" + "".join(f"{id_},{x}\n" for id_, x in zip(IDS, cells, strict=False))


def test_each_design_tests_the_rows_that_it_names(tmp_path):
    assert folds(tmp_path, "leave_one_out") == [list(range(24))]
    assert folds(tmp_path, "leave_one_site_out", site="hospital") == [[0] * 8 + [1] * 8 + [2] * 8]
    assert folds(tmp_path, {"test_on": "south"}, site="hospital") == [[-1] * 8 + [0] * 8 + [-1] * 8]
    (paired,) = folds(tmp_path, "leave_one_out", person="twin")
    assert paired[::2] == paired[1::2]
    assert len(set(paired)) == 12


def test_own_splits_are_read_by_id_as_people_write_them(tmp_path):
    assert own(tmp_path, listed(["Train"] * 16 + ["TEST"] * 8)) == [[-1] * 16 + [0] * 8]
    assert own(tmp_path, listed(["n/a"] * 16 + ["1"] * 8)) == [[-1] * 16 + [0] * 8]
    header, *rows = listed(np.repeat(["10", "2.0", "0"], 8)).replace(",", ";").splitlines()
    assert own(tmp_path, "\n".join([header, *rows[::-1]])) == [[2] * 8 + [1] * 8 + [0] * 8]
    twice = listed([f"{n // 12},2" for n in range(24)], "participant_id,fold,repeat")
    twice += listed([f"{n // 8},1" for n in range(24)], "").lstrip()
    assert own(tmp_path, twice) == [[n // 8 for n in range(24)], [n // 12 for n in range(24)]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (listed([1, 2] * 11), "has no fold for p22, p23"),
        (listed([1] * 12 + [2] * 12) + "p00,2\n", "puts p00 in two folds"),
        (listed(["train"] * 8 + ["val"] * 8 + ["test"] * 8), "'val' beside 'test'"),
        (listed(["train"] * 24), "fewer than 2 usable people of class 'A' are tested"),
        (listed([1, 2] * 12), "a training set has 0 usable people"),
        (listed([1] * 24, "participant_id,split"), "has no column 'fold'"),
    ],
)
def test_faulty_splits_are_refused(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        own(tmp_path, text)


def test_no_design_puts_one_person_on_both_sides(tmp_path):
    with pytest.raises(UserError, match="p10 and p11, who are one person"):
        own(tmp_path, listed([1] * 11 + [2] * 13), person="twin")
    moved = TABLE.replace("p00,A,North", "p00,A,West")
    with pytest.raises(UserError, match="p00 and p01, who are one person"):
        folds(tmp_path, "leave_one_site_out", moved, site="hospital", person="twin")


@pytest.mark.parametrize(
    ("design", "keys", "message"),
    [
        ("leave_one_site_out", {}, "validation.design: this needs sites"),
        ("folds", {"cohort": {"harmonize": "combat"}}, "harmonize: this needs sites"),
        ({"test_on": "Soth"}, {"site": "hospital"}, "Did you mean 'South'"),
        (
            {"test": "South"},
            {"site": "hospital"},
            "design.test: unknown key. Did you mean 'test_on",
        ),
        ("loo", {}, "validation.design: should be 'folds', 'leave_one_out'"),
        ("leave_one_out", {"cohort": {"covariates": "DX"}}, "cannot be a covariate"),
        (
            "leave_one_site_out",
            {"site": "hospital", "table": TABLE.replace("p03,B,North", "p03,B,")},
            "needs the site of p03",
        ),
    ],
)
def test_what_a_design_lacks_is_named(tmp_path, design, keys, message):
    with pytest.raises(UserError, match=message):
        folds(tmp_path, design, **keys)


def test_sites_coded_as_numbers_are_a_category_and_an_empty_column_is_refused(tmp_path):
    modality, keys = (
        {"kind": "table", "path": "people.csv", "columns": "x"},
        {"confounds": "hospital"},
    )
    coded = TABLE.replace("North", "1").replace("South", "2").replace("West", "3")
    found = survey(tmp_path, modality, coded, keys, site="hospital")
    assert set(found.variables["confounds"]["hospital"].values()) == {"1", "2", "3"}
    with pytest.raises(UserError, match="the site column 'hospital' is empty"):
        survey(tmp_path, modality, re.sub("North|South|West", "", TABLE), site="hospital")
