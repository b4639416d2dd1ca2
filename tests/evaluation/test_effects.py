import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from neurofuse.evaluation.effects import activation_pattern, hedges_g


@given(st.integers(0, 1000))
def test_effect_and_pattern_match_each_column_on_its_own(seed):
    rng, positive = np.random.default_rng(seed), np.arange(40) < 15
    values, scores = rng.normal(size=(40, 5)) + positive[:, None], rng.normal(size=40)
    values[rng.random(values.shape) < 0.15] = np.nan
    found = zip(hedges_g(values, positive), activation_pattern(values, scores), strict=True)
    for x, (g, r) in zip(values.T, found, strict=True):
        known = ~np.isnan(x)
        first, second = x[known & positive], x[known & ~positive]
        d = ttest_ind(first, second).statistic * np.sqrt(1 / len(first) + 1 / len(second))
        np.testing.assert_allclose(g, d * (1 - 3 / (4 * known.sum() - 9)))
        np.testing.assert_allclose(r, np.corrcoef(x[known], scores[known])[0, 1])


def test_a_feature_that_only_cancels_noise_has_a_weight_but_no_pattern():
    signal, noise = np.random.default_rng(0).normal(size=(2, 20_000))
    values = np.column_stack([signal + noise, noise])
    np.testing.assert_allclose(activation_pattern(values, values @ [1, -1]), [0.707, 0], atol=0.02)


def test_a_constant_or_empty_feature_has_neither():
    values = np.column_stack([np.full(10, 0.1), np.full(10, np.nan)])
    assert np.isnan(hedges_g(values, np.arange(10) < 3)).all()
    assert np.isnan(activation_pattern(values, np.arange(10.0))).all()
