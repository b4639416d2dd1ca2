from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from neurofuse.classification import CLASSIFIERS
from neurofuse.classification.base import Examples
from neurofuse.classification.kernel_weights import first_mixes, nearby_mixes
from tests.classification.problems import problem


def svc_scores(examples, test, scales, cost, class_weight):
    def joined(x):
        return np.hstack(
            [values * np.sqrt(s) for values, s in zip(x.values(), scales, strict=True)]
        )

    svc = SVC(kernel="linear", C=cost, class_weight=class_weight, tol=1e-9)
    return svc.fit(joined(examples.x), examples.y).decision_function(joined(test))


@given(st.integers(0, 99), st.sampled_from([1, 10]), st.sampled_from([0, 0.3, 0.9]), st.booleans())
def test_mksvm_is_a_linear_svc_on_weighted_modalities(seed, cost, beta, balanced):
    examples, test = problem(seed)
    mksvm = CLASSIFIERS["mksvm"](class_weight="balanced" if balanced else "none")
    point = {"C": cost, "beta": (beta, 1 - beta)}
    sizes = [(x**2).sum(axis=1).mean() for x in examples.x.values()]
    scales = np.divide(point["beta"], sizes)
    expected = svc_scores(examples, test, scales, cost, "balanced" if balanced else None)
    np.testing.assert_allclose(mksvm.score(mksvm.fit(examples, point), test), expected, atol=1e-3)
    np.testing.assert_allclose(mksvm.score_grid(examples, [point], test)[0], expected, atol=0.03)


def test_svm_is_a_linear_svc_on_concatenated_modalities():
    examples, test = problem()
    svm = CLASSIFIERS["svm"]()
    fit = svm.fit(examples, {"C": 3})
    scale = 1 / sum((x**2).sum(axis=1).mean() for x in examples.x.values())
    expected = svc_scores(examples, test, [scale, scale], 3, "balanced")
    np.testing.assert_allclose(svm.score(fit, test), expected, atol=1e-4)
    assert np.ptp(np.hstack(list(test.values())) @ fit.coefficients - expected) < 1e-4


def test_an_rbf_svm_is_an_rbf_svc_with_gamma_over_the_mean_squared_distance():
    examples, test = problem()
    x, rows = np.hstack(list(examples.x.values())), np.hstack(list(test.values()))
    svm = CLASSIFIERS["svm"](kernel="rbf")
    for point, scores in zip(
        svm.points(), svm.score_grid(examples, svm.points(), test), strict=True
    ):
        gamma = point["gamma"] / pdist(x, "sqeuclidean").mean()
        svc = SVC(C=point["C"], gamma=gamma, class_weight="balanced", tol=1e-9)
        expected = svc.fit(x, examples.y).decision_function(rows)
        fit = svm.fit(examples, point)
        # With no row on the margin, a range of intercepts is optimal, and SVC may take an end.
        assert np.ptp(svm.score(fit, test) - expected) < 1e-4
        ours, theirs = (
            svm.row_weights(examples.y) @ np.maximum(0, 1 - examples.y * training_scores)
            for training_scores in (svm.score(fit, examples.x), svc.decision_function(x))
        )
        assert ours == pytest.approx(theirs, abs=1e-3)
        np.testing.assert_allclose(scores, svm.score(fit, test), atol=0.01)
        assert fit.coefficients is None


def test_each_modality_can_have_its_own_kernel():
    examples, test = problem()
    wide, narrow = examples.x.values()

    def gram(x):
        linear = x["m0"] @ wide.T / (wide**2).sum(axis=1).mean()
        return 0.3 * linear + 0.7 * rbf_kernel(
            x["m1"], narrow, 2 / pdist(narrow, "sqeuclidean").mean()
        )

    svc = SVC(kernel="precomputed", C=3, class_weight="balanced", tol=1e-9)
    expected = svc.fit(gram(examples.x), examples.y).decision_function(gram(test))
    mksvm = CLASSIFIERS["mksvm"](kernel={"m1": "rbf", "m0": "linear"})
    point = {"C": 3, "gamma": 2, "beta": (0.3, 0.7)}
    np.testing.assert_allclose(mksvm.score(mksvm.fit(examples, point), test), expected, atol=1e-4)
    np.testing.assert_allclose(mksvm.score_grid(examples, [point], test)[0], expected, atol=0.01)


def test_gamma_is_searched_only_where_a_kernel_is_rbf():
    mksvm = CLASSIFIERS["mksvm"](kernel={"gm": "linear", "csf": "rbf"})
    assert list(mksvm.axes) == ["C", "gamma"]
    assert list(mksvm.for_modalities(["gm"]).axes) == list(CLASSIFIERS["svm"]().axes) == ["C"]


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("beta", [(0.3, 0.7), (0, 1)])
def test_a_modality_with_no_features_gets_no_kernel_weight(beta, kernel):
    examples, _ = problem()
    emptied = Examples({**examples.x, "m1": np.zeros((50, 0))}, examples.y, examples.persons, 0)
    fit = CLASSIFIERS["mksvm"](kernel=kernel).fit(emptied, {"C": 1, "gamma": 1, "beta": beta})
    assert fit.kernel_weights == {"m0": 1, "m1": 0}


@pytest.mark.parametrize("modalities", range(1, 11))
def test_mixes_lie_on_the_simplex_and_stay_few(modalities):
    mixes = first_mixes(modalities, 10)
    assert mixes[0] == pytest.approx([1 / modalities] * modalities)
    if modalities <= 3:
        assert len(mixes) == comb(modalities + 9, 10) + (modalities == 3)
    assert len(mixes) <= 67
    tried = np.array(mixes + [near for mix in mixes for near in nearby_mixes(mix, 10)])
    assert tried.min() >= 0
    np.testing.assert_allclose(tried.sum(axis=1), 1, atol=1e-8)
