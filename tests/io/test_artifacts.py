from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurofuse.io.artifacts import read_records, read_tree, write_tree, write_tsv


@given(st.text("='+-@a1 \t\r\n\"é,"), st.floats(allow_nan=False))
def test_text_and_numbers_come_back_exactly(tmp_path_factory, text, number):
    path = tmp_path_factory.getbasetemp() / "round_trip.tsv"
    write_tsv(path, ["text", "number"], [[text, number]])
    assert read_records(path, ["number"]) == [{"text": text, "number": number}]


def test_a_path_is_quoted_as_text_is(tmp_path):
    write_tsv(tmp_path / "t.tsv", ["path"], [[Path('"a\tb')]])
    assert read_records(tmp_path / "t.tsv") == [{"path": '"a\tb'}]


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    write_tsv(tmp_path / "t.tsv", ["=a"], [["=1+1"], ["@x"], ["-a"], ["-1"], [-1.5], [np.nan]])
    lines = (tmp_path / "t.tsv").read_text().split()
    assert lines == ["'=a", "'=1+1", "'@x", "'-a", "-1", "-1.5", "n/a"]


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    path = tmp_path / "t.tsv"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_tsv(path, ["x"], ([1 / x] for x in (1, 0)))
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("t.tsv", "old")]


def test_a_tree_of_arrays_comes_back_whole(tmp_path):
    tree = {
        "a": [np.arange(6.0).reshape(2, 3).T, np.zeros((0, 2)), np.array([True])],
        "b": {"names": np.array(["x", "longer"]), "more": np.array(["é"]), "none": None},
        "c": np.float64(0.1),
    }
    write_tree(tmp_path / "t.npz", tree)
    np.testing.assert_equal(read_tree(tmp_path / "t.npz"), tree)
