import numpy as np
import pytest
from scipy.stats import binomtest

from neurofuse.data import Block
from neurofuse.evaluation.intervals import corrected_variance, interval
from neurofuse.evaluation.outliers import identical_rows, unusual_rows
from neurofuse.evaluation.performance import FALSE_POSITIVE_RATES, Performance
from tests.studies import cross_validate, method_of, simulate


def test_auc_is_found_within_folds_whose_scores_are_not_comparable():
    labels = np.array([0, 1])
    folds = {(1, 1): (labels, np.array([[-2.0, -1]])), (1, 2): (labels, np.array([[1.0, 2]]))}
    rows = {row["metric"]: row for row in Performance(["CN", "AD"], folds).summary([2, 2])}
    assert (rows["auc"]["value"], rows["auc"]["sd"]) == (1, 0)
    assert rows["sensitivity"]["value"] == 0.5
    assert rows["sensitivity"]["sd"] == pytest.approx(np.sqrt(0.5))


def test_the_curve_and_the_confusion_matrix_agree_with_the_metrics():
    performance, _ = cross_validate(method_of("none-svm"), simulate(shift=0.5), repeats=2)
    area = np.trapezoid(performance.roc()["class1"], FALSE_POSITIVE_RATES)
    assert area == pytest.approx(performance.per_fold["auc"].mean(), abs=0.005)
    confusion = performance.confusion()
    np.testing.assert_array_equal(confusion.sum(axis=1), [30, 30])
    assert confusion[1, 1] / 30 == pytest.approx(performance.per_fold["sensitivity"].mean())


@pytest.mark.parametrize("right", [0, 800, 1000])
def test_folds_that_agree_give_the_wilson_interval(right):
    expected = binomtest(right, 1000).proportion_ci(method="wilson")
    assert interval(np.full(10, right / 1000), 10, 1000) == pytest.approx(expected, abs=1e-4)


def test_folds_that_disagree_widen_the_interval_and_repeats_barely_narrow_it():
    folds = np.tile([0.6, 1.0], 5)
    assert corrected_variance(folds, 10) == pytest.approx(0.4 / 9 * (1 / 10 + 1 / 9))
    once, often = (np.ptp(interval(np.tile(folds, repeats), 10, 1000)) for repeats in (1, 100))
    assert once > often > 0.65 * once > np.ptp(interval(np.full(10, 0.8), 10, 1000))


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
