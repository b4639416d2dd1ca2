import numpy as np
import pytest
from scipy import stats

from neurofuse.evaluation.comparisons import holm, paired_difference
from neurofuse.evaluation.demographics import categorical_rows, numeric_rows


def test_the_paired_test_is_the_plain_one_with_its_variance_corrected():
    first, second = np.random.default_rng(0).normal([[0.8], [0.7]], 0.1, (2, 10))
    t = stats.ttest_rel(first, second).statistic / np.sqrt(1 + 10 / 9)
    found = paired_difference(first, second, folds=10)
    assert found["p"] == pytest.approx(2 * stats.t.sf(t, 9))
    assert found["ci_high"] == pytest.approx(
        np.mean(first - second) * (1 + stats.t.ppf(0.975, 9) / t)
    )
    assert np.isnan(paired_difference(first, first - 0.1, folds=10)["p"])


def test_holm_of_a_hand_case():
    np.testing.assert_allclose(holm([0.04, 0.01, np.nan, 0.03]), [0.09, 0.04, np.nan, 0.09])


def test_demographics_leave_out_missing_values_and_match_scipy():
    labels = np.repeat([0, 1], 4)
    age = np.array([70, 72, 75, np.nan, 60, 61, 69, 80])
    controls, _ = numeric_rows(age, labels, ["CN", "AD"])
    assert (controls["n"], controls["sd"]) == (3, pytest.approx(np.std(age[:3], ddof=1)))
    assert controls["p"] == pytest.approx(stats.ttest_ind(age[:3], age[4:], equal_var=False).pvalue)
    rows = list(categorical_rows(np.array([*"FFF", "", *"MMMF"]), labels, ["CN", "AD"]))
    assert [(row["count"], row["n"]) for row in rows] == [(3, 3), (1, 4), (0, 3), (3, 4)]
    assert rows[0]["p"] == pytest.approx(5 / 35)


def test_a_class_without_spread_is_still_tested():
    mmse = np.array([30, 30, 30, 20, 22, 25.0])
    rows = list(numeric_rows(mmse, np.repeat([0, 1], 3), "ab"))
    assert rows[0]["p"] == pytest.approx(stats.ttest_1samp(mmse[3:], 30).pvalue)
