"""Every registered selector finds planted regions, and every method handles three classes."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from neurofuse.selection import SELECTORS
from tests.studies import EVERY_METHOD, cross_validate, fold_metrics, method_of, simulate


@pytest.mark.parametrize("selector", SELECTORS)
def test_eight_regions_shifted_by_one_sd_are_found_at_the_default_grid(selector):
    assert SELECTORS[selector]().size <= 64
    data = simulate(1, (50, 50), (90, 90), planted=8, shift=1)
    performance, models = cross_validate(method_of(f"{selector}-mksvm"), data)
    assert performance.per_fold["auc"].mean() >= (0.75 if selector == "dslpso" else 0.85)
    members = [model.members[0][0] for model in models]
    assert all(member.selection.converged for member in members)
    if selector != "dslpso":
        weights = [m.coefficients if selector == "none" else m.selection.weights for m in members]
        by_region = np.linalg.norm(np.mean(weights, axis=0).reshape(2, 90), axis=0)
        assert np.count_nonzero(np.argsort(-by_region)[:8] < 8) >= 6


@pytest.mark.parametrize("name", EVERY_METHOD)
def test_three_classes_are_told_apart_by_their_own_regions(name):
    data = simulate(0, (30, 24, 20), (12, 12), planted=3, shift=2)
    performance, models = cross_validate(method_of(name), data, folds=3, inner_folds=2)
    assert performance.per_fold["auc"].mean() > 0.85
    assert performance.per_fold["balanced_accuracy"].mean() > 0.7
    if name.endswith("svm"):
        for target, planted in (1, range(3)), (2, range(3, 6)):
            slopes = np.mean([model.coefficients[target] for model in models], axis=0)
            assert slopes.argmax() % 12 in planted


def test_macro_auc_and_sensitivities_match_scikit_learn():
    rng = np.random.default_rng(0)
    labels, scores = np.arange(30) % 3, rng.dirichlet(np.ones(3), 30)
    figures = fold_metrics(labels, scores.T, "abc")
    assert figures["auc"] == pytest.approx(roc_auc_score(labels, scores, multi_class="ovr"))
    assert figures["sensitivity_b"] == np.mean(scores[labels == 1].argmax(axis=1) == 1)
