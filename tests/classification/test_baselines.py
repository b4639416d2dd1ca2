from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from neurofuse.classification import CLASSIFIERS
from neurofuse.classification.base import Examples, concatenated
from tests.classification.problems import problem


@pytest.mark.parametrize("widths", [(2, 2), (30, 20), (30, 21), (600, 3)])
@pytest.mark.parametrize("balanced", [True, False])
def test_logistic_is_scikit_learns_on_rows_of_unit_mean_length(widths, balanced):
    examples, test = problem(widths=widths)
    logistic = CLASSIFIERS["logistic"](class_weight="balanced" if balanced else "none")
    x = concatenated(examples.x)
    size = np.sqrt((x**2).sum(axis=1).mean())
    points = logistic.points()
    for point, scores in zip(points, logistic.score_grid(examples, points, test), strict=True):
        oracle = LogisticRegression(
            **point, class_weight="balanced" if balanced else None, solver="newton-cg", tol=1e-11
        ).fit(x / size, examples.y)
        np.testing.assert_allclose(
            scores, oracle.decision_function(concatenated(test) / size), atol=1e-5
        )
        slopes = logistic.fit(examples, point).coefficients
        np.testing.assert_allclose(slopes, oracle.coef_[0] / size, atol=1e-6)


@pytest.mark.parametrize("cost", [1e-8, 1e8])
def test_logistic_converges_on_repeated_separable_rows_at_any_cost(cost):
    examples, _ = problem(widths=(200, 3))
    twice = np.tile(np.arange(50), 2)
    repeated = Examples({"m": examples.x["m0"][twice]}, examples.y[twice], twice, 0)
    logistic = CLASSIFIERS["logistic"]()
    fit = logistic.fit(repeated, {"C": cost})
    assert fit.converged
    x, y = repeated.x["m"], repeated.y
    pull = cost * logistic.row_weights(y) * y / (1 + np.exp(y * logistic.score(fit, repeated.x)))
    np.testing.assert_allclose(fit.coefficients, pull @ x / (x**2).sum(axis=1).mean(), rtol=1e-3)


@pytest.mark.parametrize("k", [1, 4, 5, 50])
def test_knn_votes_as_scikit_learn_does(k):
    examples, test = problem()
    knn = CLASSIFIERS["knn"](class_weight="none")
    oracle = KNeighborsClassifier(k).fit(concatenated(examples.x), examples.y)
    expected = 2 * oracle.predict_proba(concatenated(test))[:, 1] - 1
    np.testing.assert_allclose(knn.score(knn.fit(examples, {"k": k}), test), expected, atol=2e-6)


def test_knn_shares_the_last_places_among_equally_near_rows():
    x = np.array([[0.3], [0.1], [0.1], [0.5], [0.5], [9]])
    examples = Examples({"snp": x}, np.array([1.0, -1, -1, -1, 1, 1]), np.arange(6), 0)
    (score,) = CLASSIFIERS["knn"]().score_grid(examples, [{"k": 3}], {"snp": x[:1]})
    assert score == pytest.approx([(1 + 2 * (1 - 3) / 4) / 3], abs=2e-6)


@pytest.mark.parametrize("point", [{}, {"features_per_split": 1}, {"features_per_split": 99}])
def test_rf_votes_as_scikit_learn_does(point):
    examples, test = problem(shift=2)
    rf = CLASSIFIERS["rf"](class_weight="none")
    per_split = min(point.get("features_per_split", 5), 33)
    oracle = RandomForestClassifier(300, max_features=per_split, random_state=0)
    shares = oracle.fit(concatenated(examples.x), examples.y).predict_proba(concatenated(test))
    scores = rf.score(rf.fit(examples, point), test)
    assert np.abs(scores - (2 * shares[:, 1] - 1)).mean() < 0.07
    assert (scores != rf.score(rf.fit(replace(examples, seed=1), point), test)).any()
