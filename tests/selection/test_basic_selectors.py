from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_ind
from sklearn import linear_model

from neurofuse.selection import SELECTORS
from tests.studies import simulate, training_of


def select(name, training, **grid):
    return SELECTORS[name](**grid).select(training)[0]


def test_ttest_matches_scipy():
    training = training_of(simulate(sizes=(20, 35), shift=0.6))
    x, y = np.hstack(training.designs), training.targets[0]
    expected = ttest_ind(x[y > 0], x[y < 0])
    for p, selection in zip((0.01, 0.05), select("ttest", training, p=[0.05, 0.01]), strict=True):
        np.testing.assert_array_equal(selection.multipliers, expected.pvalue < p)
        np.testing.assert_allclose(selection.weights, expected.statistic * (expected.pvalue < p))


@pytest.mark.parametrize("separate", [True, False])
def test_lasso_matches_scikit_learn_per_modality_or_concatenated(separate):
    training = training_of(simulate(widths=(20, 12)), separate)
    y, expected = training.targets[0], []
    for x in training.designs if separate else [np.hstack(training.designs)]:
        alpha = 0.2 * np.abs(y @ x).max() / len(y)
        expected += list(linear_model.Lasso(alpha=alpha, tol=1e-12).fit(x, y).coef_)
    (selection,) = select("lasso", training, lambda_ratio=0.2)
    assert 2 < np.count_nonzero(expected) < 30
    np.testing.assert_allclose(selection.weights, expected, atol=1e-6)
    np.testing.assert_array_equal(selection.multipliers, np.array(expected) != 0)


def test_group_lasso_joins_regions_by_name_and_not_by_position():
    training = training_of(simulate(widths=(20, 12)))
    (plain,) = select("group_lasso", training, lambda_ratio=0.3)
    np.testing.assert_array_equal(plain.multipliers[:12], plain.multipliers[20:])
    assert 4 <= plain.multipliers[:20].sum() < 20
    order = np.random.default_rng(0).permutation(12)
    blocks = {**training.blocks, "m1": training.blocks["m1"].columns(order)}
    (shuffled,) = select("group_lasso", replace(training, blocks=blocks), lambda_ratio=0.3)
    np.testing.assert_allclose(shuffled.weights[20:], plain.weights[20:][order], atol=1e-6)


def test_mfcc_is_the_group_lasso_at_sigma_zero_and_lists_points_in_grid_order():
    training = training_of(simulate())
    selector = SELECTORS["mfcc"](lambda_ratio=[0.1, 0.3], sigma={"m0": [0, 5], "m1": 0}, trees=50)
    for point, selection in zip(selector.points(), selector.select(training)[0], strict=True):
        (plain,) = select("group_lasso", training, lambda_ratio=point["lambda_ratio"])
        same = np.allclose(selection.weights, plain.weights, atol=1e-6)
        assert same == (point["sigma_m0"] == 0)


@pytest.mark.parametrize(
    ("name", "grid"), [("ttest", {"p": 1e-300}), ("group_lasso", {"lambda_ratio": 1})]
)
def test_when_nothing_passes_the_top_feature_is_kept(name, grid):
    (selection,) = select(name, training_of(simulate(planted=1, shift=3, widths=(20,))), **grid)
    assert selection.fell_back
    assert np.flatnonzero(selection.multipliers).tolist() == [0]
