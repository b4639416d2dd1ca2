from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from neurofuse.classification import CLASSIFIERS
from neurofuse.classification.base import Examples
from neurofuse.classification.kernel_weights import first_mixes, nearby_mixes
from tests.studies import simulate, training_of


def problem(seed=0):
    training = training_of(simulate(seed, sizes=(45, 25), widths=(30, 3), planted=2))
    x, y = {m: block.values for m, block in training.blocks.items()}, training.targets[0]
    train, test = (
        {m: values[rows] for m, values in x.items()} for rows in (slice(50), slice(50, 70))
    )
    return Examples(train, y[:50], np.arange(50), 0), test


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


@pytest.mark.parametrize("beta", [(0.3, 0.7), (0, 1)])
def test_a_modality_with_no_features_gets_no_kernel_weight(beta):
    examples, _ = problem()
    emptied = Examples({**examples.x, "m1": np.zeros((50, 0))}, examples.y, examples.persons, 0)
    fit = CLASSIFIERS["mksvm"]().fit(emptied, {"C": 1, "beta": beta})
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
