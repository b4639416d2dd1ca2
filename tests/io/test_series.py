import numpy as np
import pytest
from scipy.io import savemat

from neurofuse.errors import UnusableScan
from neurofuse.io.series import read_series

VALUES = [[1.5, -2.25, 30], [4, 5.5, 0.125]]


@pytest.fixture
def read(tmp_path):
    def read(content, name="series.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_series(tmp_path / name)

    return read


@pytest.mark.parametrize("header", [None, "a{0}b{0}c", "#a{0}#b{0}#c", "# a{0}b{0}c"])
@pytest.mark.parametrize(
    ("separator", "decimal"),
    [*((s, d) for s in ("\t", ";", "|", " ", "   ") for d in ".,"), (",", "."), (", ", ".")],
)
@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n\r\n"), ("\n", "{0}\n")])
def test_every_ordinary_spelling(read, header, separator, decimal, start, end):
    lines = ["{0}".join(str(value).replace(".", decimal) for value in row) for row in VALUES]
    lines = [header, *lines] if header else lines
    table = read((start + end.join(lines) + end).format(separator))
    assert table.header == (["a", "b", "c"] if header else None)
    assert table.numbers(range(table.width)).tolist() == VALUES


@pytest.mark.parametrize(
    "content",
    [
        '"1,5","-2,25",30\n4,"5,5","0,125"',
        "# written by a pipeline\n   1.5e+00\t  -2.25e+00\t   3.0e+01\t\n 4\t 5.5\t .125\t\n",
        "1.5\t-2.25\t30\r4\t5.5\t0.125\r".encode("utf-16"),
        ";;\n1,5;-2,25;30\n4;5,5;0,125\n;;\n",
    ],
)
def test_exports(read, content):
    table = read(content)
    assert table.numbers(range(table.width)).tolist() == VALUES


def test_missing_cells_keep_their_place(read):
    table = read("a\tb\tc\nn/a\t1\t\n\t\t\n\t2\t\n")
    expected = [[np.nan, 1, np.nan], [np.nan] * 3, [np.nan, 2, np.nan]]
    np.testing.assert_array_equal(table.numbers(range(3)), expected)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "no time series"),
        ("a,b\n1,2\n", "no time series"),
        ("1 2 3\n4 5 6\n7 8", "2 cells on line 3 but 3"),
        ("a,b\n1,2\n\n3,oops\n", "column 'b' holds 'oops' on line 4"),
        (bytes(range(256)), "not a text file"),
    ],
)
def test_faults_are_named(read, content, reason):
    with pytest.raises(UnusableScan, match=reason):
        read(content).numbers([0, 1])


def test_mat_files(read, tmp_path):
    path = tmp_path / "signals.mat"
    savemat(path, {"ROISignals": np.divide(VALUES, 3)})
    np.testing.assert_array_equal(read_series(path).numbers(range(3)), np.divide(VALUES, 3))
    with pytest.raises(UnusableScan, match="not a readable MATLAB file"):
        read(path.read_bytes()[:-20], "cut.mat")
    for variable, reason in [("ROICorrelation", "correlation matrix"), ("x", "named ROISignals")]:
        savemat(path, {variable: np.eye(3)})
        with pytest.raises(UnusableScan, match=reason):
            read_series(path)


def test_a_vanished_file_is_a_passing_fault(tmp_path):
    with pytest.raises(FileNotFoundError):
        read_series(tmp_path / "gone.tsv")
