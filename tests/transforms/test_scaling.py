import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from neurofuse.data import Block
from neurofuse.transforms.scaling import Scaling


def scaled(step, train, test):
    names = np.arange(train.shape[1])
    return step.apply(step.fit(Block(train, names)), Block(test, names)).values


@given(st.integers(0, 999))
def test_z_scores_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(50, 10, (30, 4)) * [1, 1e-6, 1e6, -1]
    x[2:][rng.random((28, 4)) < 0.2] = np.nan
    expected = make_pipeline(SimpleImputer(), StandardScaler()).fit(x[:20]).transform(x[20:])
    np.testing.assert_allclose(scaled(Scaling(), x[:20], x[20:]), expected, atol=1e-9)


def test_a_feature_that_training_says_nothing_about_is_zero_for_everyone():
    train = np.array([[0.1, np.nan, 0, 1], [0.1, np.nan, 0, 3], [0.1, np.nan, 0, 2]])
    np.testing.assert_array_equal(scaled(Scaling(), train, np.array([[9.0, 9, 9, 2]])), 0)


@pytest.mark.parametrize("unit_norm", [False, True])
@pytest.mark.parametrize(("name", "oracle"), [("zscore", StandardScaler), ("minmax", MinMaxScaler)])
def test_zhang_s_normalisations_match_scikit_learn_once_centred(name, oracle, unit_norm):
    x = np.random.default_rng(0).normal(50, 10, (30, 4))
    expected = oracle().fit(x[:20]).transform(x)
    if unit_norm:
        expected /= np.linalg.norm(expected[:20], axis=0)
    found = scaled(Scaling(scaling=name, unit_norm=unit_norm), x[:20], x)
    np.testing.assert_allclose(found, expected - expected[:20].mean(axis=0), atol=1e-12)
