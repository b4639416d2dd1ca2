import numpy as np

from neurofuse.data import Block
from neurofuse.evaluation.outliers import identical_rows, unusual_rows


def test_outliers_and_copies_are_the_only_rows_remarked_on():
    values = np.random.default_rng(0).normal(10, 1, (50, 90))
    values[3] *= 2
    values[8, 5] = 1000
    values[20] = values[21]
    block = Block(values, np.array([f"r{j}" for j in range(90)]))
    remarks = unusual_rows(block)
    assert [row for row, remark in enumerate(remarks) if remark] == [3, 8]
    assert remarks[8] == "far from the cohort in r5"
    copies = identical_rows([f"p{row}" for row in range(50)], block)
    assert list(filter(None, copies)) == ["same values as p21", "same values as p20"]


def test_each_of_many_copies_names_the_first_others():
    block = Block(np.ones((6, 10)), np.array(list("0123456789")))
    named = ["b, c, d", "a, c, d", "a, b, d", "a, b, c", "a, b, c", "a, b, c"]
    assert identical_rows("abcdef", block) == [f"same values as {x} and 2 more" for x in named]
