from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from neurofuse.evaluation.comparisons import holm
from neurofuse.evaluation.demographics import categorical_rows, numeric_rows
from neurofuse.evaluation.stability import stability


def test_stability_is_the_mean_overlap_of_two_folds_beyond_chance():
    # For sets of one size, Nogueira's index equals Kuncheva's.
    rng = np.random.default_rng(0)
    kept = np.array([np.argsort(rng.normal(np.arange(20) / 5)) >= 15 for _ in range(8)])
    shared = np.mean([np.sum(a & b) for a, b in combinations(kept, 2)])
    assert stability(kept.mean(axis=0), 8) == pytest.approx((shared - 25 / 20) / (5 - 25 / 20))
    assert np.isnan(
        [stability(np.ones(3), 8), stability(np.zeros(3), 8), stability(kept[0], 1)]
    ).all()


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
