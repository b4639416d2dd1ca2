import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from neurofuse.metrics import CRITERIA, correlation
from tests.studies import fold_metrics


@given(st.integers(0, 999), st.integers(2, 30))
def test_criteria_match_scikit_learn_with_ties(seed, n):
    rng = np.random.default_rng(seed)
    y = np.r_[1, -1, rng.choice([-1, 1], n - 2)]
    grid = rng.integers(-2, 3, (3, n)) / 2
    for name, oracle in {
        "auc": lambda s: sk.roc_auc_score(y, s),
        "accuracy": lambda s: sk.accuracy_score(y > 0, s > 0),
        "balanced_accuracy": lambda s: sk.balanced_accuracy_score(y > 0, s > 0),
    }.items():
        np.testing.assert_allclose(CRITERIA[name](y, grid), [oracle(s) for s in grid], atol=1e-12)


def test_the_correlation_weighs_classes_equally_and_ignores_scale():
    y = np.array([1, -1, -1, -1])
    scores = np.array([0 * y, 3 * y, -y, [1, 1, 1, 1], [0, -2, -2, -2]])
    assert correlation(y, scores) == pytest.approx([0, 1, -1, 0, np.sqrt(0.5)])


def test_fold_metrics_of_a_hand_case():
    figures = fold_metrics(np.array([1, 1, 0, 0, 0]), np.array([[2, -1, -3, -2, 1]]), ["CN", "AD"])
    assert figures == pytest.approx(
        {
            "accuracy": 3 / 5,
            "balanced_accuracy": 7 / 12,
            "sensitivity": 1 / 2,
            "specificity": 2 / 3,
            "auc": 5 / 6,
        }
    )
