import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier

from neurofuse.solvers.forest import Forest, grow_forest, leaves, positive_share, proximity


def sample(n, width, seed=0):
    rng = np.random.default_rng(seed)
    y = np.resize([1.0, -1.0, -1.0], n)
    x = rng.normal(size=(n, width))
    x[:, :4] += 0.6 * y[:, None]
    return x, y


def shared_leaves(ends):
    return (ends[:, :, None] == ends[:, None, :]).mean(axis=0)


@pytest.mark.parametrize(("weighted", "ties"), [(False, False), (True, False), (False, True)])
def test_agrees_with_scikit_learn(weighted, ties):
    x, y = sample(200, 16)
    x = np.round(x) if ties else x
    weights = np.where(y[:100] > 0, 2.0, 1.0) if weighted else None
    forest = grow_forest(x[:100], y[:100], 4000, 4, 0, weights)
    reference = RandomForestClassifier(600, max_features=4, random_state=0)
    reference.fit(x[:100], y[:100], sample_weight=weights)
    difference = positive_share(forest, x) - reference.predict_proba(x)[:, 1]
    assert abs(difference.mean()) < 0.008 and difference.std() < 0.025
    ours, theirs = proximity(forest, x), shared_leaves(reference.apply(x).T)
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.99
    nodes = np.mean([tree.tree_.node_count for tree in reference.estimators_])
    assert len(forest.feature) / 4000 == pytest.approx(nodes, rel=0.03)


@given(n=st.integers(1, 140), width=st.integers(1, 12), seed=st.integers(0, 10**6))
def test_leaves_are_pure_and_proximity_is_a_kernel(n, width, seed):
    x, y = sample(n, width, seed)
    forest = grow_forest(x, y, 20, 3, seed)
    ends, shares = leaves(forest, x), proximity(forest, x)
    assert_array_equal(np.unique(ends), np.flatnonzero(forest.feature < 0))
    assert np.isin(forest.share[ends], [0, 1]).all()
    assert_allclose(shares, shared_leaves(ends))
    assert (shares.diagonal() == 1).all()
    assert np.linalg.eigvalsh(shares).min() > -1e-10


@given(n=st.integers(10, 140), seed=st.integers(0, 10**6), ties=st.booleans())
def test_the_root_takes_the_best_gini_split_of_its_bag(n, seed, ties):
    x, y = sample(n, 3, seed)
    x = np.round(x) if ties else x
    forest = grow_forest(x, y, 1, 3, seed)
    bag = np.random.default_rng(seed).integers(n, size=n)
    x, positive = x[bag], y[bag] > 0

    def impurity(left):
        return sum(side.sum() * positive[side].var() for side in (left, ~left))

    assert forest.share[0] == positive.mean()
    if positive.var():
        best = min(impurity(column <= cut) for column in x.T for cut in np.unique(column)[:-1])
        assert impurity(x[:, forest.feature[0]] <= forest.threshold[0]) == pytest.approx(best)
    if not ties:
        assert_array_equal(positive_share(forest, x), positive)


def test_constant_columns_are_passed_over_and_cuts_are_midpoints():
    y = np.repeat([-1.0, 1.0], 20)
    x = np.zeros((40, 30))
    x[:, 17] = np.where(y > 0, 5, 2)
    forest = grow_forest(x, y, 50, 1, 0)
    assert len(forest.feature) == 150
    assert (forest.feature[forest.roots] == 17).all()
    assert (forest.threshold[forest.roots] == 3.5).all()
    assert_array_equal(positive_share(forest, np.tile([[3.5], [3.51]], 30)), [0, 1])


def test_neighbouring_floats_are_told_apart():
    y = np.repeat([-1.0, 1.0], 20)
    x = np.where(y > 0, 1.0, np.nextafter(1.0, 0))[:, None]
    assert_array_equal(positive_share(grow_forest(x, y, 10, 1, 0), x), y > 0)


def test_identical_rows_score_the_weighted_share():
    x, y = np.ones((40, 2)), np.repeat([1.0, -1.0], [10, 30])
    assert_allclose(positive_share(grow_forest(x, y, 2000, 1, 0), x), 0.25, atol=0.01)
    assert_allclose(positive_share(grow_forest(x, y, 2000, 1, 0, 2 + y), x), 0.5, atol=0.01)


def test_a_seed_fixes_the_forest_and_a_file_keeps_it(tmp_path):
    x, y = sample(50, 9)
    np.savez(tmp_path / "forest.npz", **grow_forest(x, y, 30, 3, 7)._asdict())
    with np.load(tmp_path / "forest.npz") as arrays:
        saved = leaves(Forest(**arrays), x)
    assert_array_equal(saved, leaves(grow_forest(np.asfortranarray(x), y, 30, 3, 7), x))
    assert (saved != leaves(grow_forest(x, y, 30, 3, 8), x)).any()


def test_bad_input_is_refused():
    x, y = sample(30, 9)
    with pytest.raises(ValueError, match="finite"):
        grow_forest(x * np.nan, y, 5, 3, 0)
    with pytest.raises(ValueError, match="at least one"):
        grow_forest(x, y, 0, 3, 0)
    with pytest.raises(ValueError, match="fewer columns"):
        leaves(grow_forest(x, y, 20, 3, 0), x[:, :2])
