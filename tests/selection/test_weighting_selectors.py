"""MKL, HGM-FS and SMML."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Lasso
from sklearn.utils.class_weight import compute_sample_weight

from neurofuse.selection import SELECTORS
from neurofuse.solvers import hinge, triplets
from tests.studies import simulate, training_of

each_selector = pytest.mark.parametrize("name", ["mkl", "hgmfs", "smml"])
one_and_three_targets = pytest.mark.parametrize("sizes", [(18, 30), (12, 22, 16)])
# The wide case needs several working sets.
narrow_and_wide = pytest.mark.parametrize("widths", [(9, 6, 3), (90, 50)])


def select(name, training, **grid):
    """By grid point, then target."""
    return list(zip(*SELECTORS[name](**grid).select(training), strict=True))


def weights_of(selections):
    return np.array([selection.weights for selection in selections])


def changed(training, change):
    blocks = {m: replace(b, values=change(b.values)) for m, b in training.blocks.items()}
    return replace(training, blocks=blocks)


def balanced(labels):
    return compute_sample_weight("balanced", labels) / len(labels)


def hinge_loss(training):
    """cvxpy's weights and loss, and minus the loss's slope at zero."""
    x, y = np.hstack(training.designs), training.targets
    w, u = cp.Variable((len(y), x.shape[1])), np.array([balanced(row) for row in y])
    scores = w @ x.T + cp.Variable((len(y), 1)) @ np.ones((1, len(x)))
    return w, cp.sum(cp.multiply(u, cp.pos(1 - cp.multiply(y, scores)))), (u * y) @ x


def least(objective):
    return cp.Problem(cp.Minimize(objective)).solve(solver="CLARABEL")


@one_and_three_targets
@narrow_and_wide
def test_mkl_matches_cvxpy(sizes, widths):
    training = training_of(simulate(1, sizes, widths, planted=2))
    w, loss, _ = hinge_loss(training)
    for cost, selections in zip((5, 40), select("mkl", training, C=[40, 5]), strict=True):
        expected = least(loss + cp.square(cp.sum(cp.norm(w, axis=0))) / (2 * cost))
        norms = np.linalg.norm(w.value, axis=0)
        for selection in selections:
            assert selection.converged
            assert selection.objective[-1] == pytest.approx(expected, rel=2e-6)
            assert np.count_nonzero(selection.weights) > 1
            np.testing.assert_allclose(selection.weights, norms / norms.sum(), atol=1e-3)


@one_and_three_targets
@narrow_and_wide
def test_smml_matches_cvxpy(sizes, widths):
    training = training_of(simulate(2, sizes, widths, planted=2))
    w, loss, slopes = hinge_loss(training)
    blocks = np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1])
    by_feature = np.linalg.norm(slopes, axis=0).max() * cp.sum(cp.norm(w, axis=0))
    by_modality = max(np.linalg.norm(slopes[:, b], axis=1).max() for b in blocks) * sum(
        cp.sum(cp.norm(w[:, b], axis=1)) for b in blocks
    )
    grid = {"lambda_ratio": [0.1, 0.3], "modality_ratio": [0, 0.25]}
    points = SELECTORS["smml"](**grid).points()
    for point, selections in zip(points, select("smml", training, **grid), strict=True):
        penalty = point["lambda_ratio"] * by_feature + point["modality_ratio"] * by_modality
        assert selections[0].converged
        assert selections[0].objective[-1] == pytest.approx(least(loss + penalty), rel=2e-6)
        assert np.abs(w.value).max() > 0.05
        np.testing.assert_allclose(weights_of(selections), w.value, atol=2e-3)


def test_smml_drops_a_modality_of_noise_whole():
    data = simulate(sizes=(60, 60), widths=(10, 10), planted=6)
    data.blocks["m1"].values[:] = np.random.default_rng(0).normal(size=(120, 10))
    without, within = select("smml", training_of(data), lambda_ratio=0.02, modality_ratio=[0, 0.4])
    assert without[0].multipliers[10:].any()
    assert not within[0].multipliers[10:].any()
    assert within[0].multipliers[:6].all()


def triple_sum(p, y, u):
    """Straight from the definition. `p` and `y` have a row per target."""
    dy, dp = (rows[:, :, None] - rows[:, None, :] for rows in (y, p))
    mismatch = np.einsum("cij,cjk->ijk", dy, dy) - np.einsum("cij,cjk->ijk", dp, dp)
    return np.einsum("i,j,k,ijk", u, u, u, mismatch**2)


def slopes_of(function, at):
    """Exact to rounding, by complex steps."""
    steps = 1e-20j * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape([function(at + step).imag * 1e20 for step in steps], at.shape)


@pytest.mark.parametrize("targets", [1, 3])
@given(seed=st.integers(0, 10**6), n=st.integers(2, 9), strength=st.floats(0.01, 10))
def test_the_closed_form_is_the_triple_sum_and_its_derivative(targets, seed, n, strength):
    rng = np.random.default_rng(seed)
    u = rng.dirichlet(np.ones(n))
    p, y = (rows - (rows @ u)[:, None] for rows in rng.normal(size=(2, targets, n)))

    def loss(scores):
        scores = scores - (scores @ u)[:, None]
        return ((scores - y) ** 2 @ u).sum() + strength * triple_sum(scores, y, u)

    gradient = np.empty_like(p)
    assert triplets.smooth_loss(p, y, u, strength, gradient) == pytest.approx(loss(p))
    along_centred = gradient - gradient.sum(axis=1, keepdims=True) * u
    np.testing.assert_allclose(along_centred, slopes_of(loss, p), atol=1e-9)


def centred_by_class(data):
    training, u = training_of(data), balanced(data.labels)
    x, y = np.hstack(training.designs), training.targets
    x, y = x - u @ x, y - (y @ u)[:, None]
    return training, x, y, u, 2 * np.abs((u * y) @ x).max()


@one_and_three_targets
def test_hgmfs_without_triples_is_the_lasso(sizes):
    training, x, y, u, largest = centred_by_class(simulate(3, sizes))
    (selections,) = select("hgmfs", training, lambda_ratio=0.2, triplet=0)
    lasso = Lasso(alpha=0.2 * largest / 2, tol=1e-12).fit(x, y.T, sample_weight=u)
    assert 2 < np.count_nonzero(lasso.coef_) < lasso.coef_.size
    np.testing.assert_allclose(weights_of(selections), np.atleast_2d(lasso.coef_), atol=1e-5)


@pytest.mark.parametrize("sizes", [(8, 14), (6, 9, 7)])
def test_hgmfs_descends_from_the_lasso_to_a_stationary_point(sizes):
    training, x, y, u, largest = centred_by_class(simulate(4, sizes, (7, 5), planted=2))
    lasso, selections = select("hgmfs", training, lambda_ratio=0.3, triplet=[0, 0.1])
    w, start, sparsity = weights_of(selections), weights_of(lasso), 0.3 * largest

    def smooth(w):
        return ((w @ x.T - y) ** 2 @ u).sum() + 0.1 * triple_sum(w @ x.T, y, u)

    slopes, trace = slopes_of(smooth, w), selections[0].objective
    assert np.abs(w - start).max() > 0.01
    assert 1 < np.count_nonzero(w) < w.size
    np.testing.assert_allclose(slopes[w != 0], -sparsity * np.sign(w[w != 0]), rtol=1e-3)
    assert np.abs(slopes[w == 0]).max() <= sparsity * 1.001
    expected = [smooth(each) + sparsity * np.abs(each).sum() for each in (start, w)]
    np.testing.assert_allclose(trace[[0, -1]], expected, rtol=1e-5)
    assert np.diff(trace).max() <= 1e-12


@each_selector
@given(
    seed=st.integers(0, 10**6),
    sizes=st.lists(st.integers(1, 25), min_size=2, max_size=3),
    widths=st.lists(st.integers(1, 40), min_size=1, max_size=3),
    kind=st.sampled_from(["z-scores", "genotypes", "repeated", "constant first"]),
)
def test_the_default_grid_converges_to_unit_multipliers(name, seed, sizes, widths, kind):
    change = {
        "z-scores": lambda x: x,
        "genotypes": lambda x: np.digitize(x, [0.3, 1.3]) / 2,
        "repeated": lambda x: np.repeat(x, 2, axis=1),
        "constant first": lambda x: np.column_stack([np.full(len(x), 0.1), x]),
    }[kind]
    training = changed(training_of(simulate(seed, sizes, widths, planted=2)), change)
    constant = np.ptp(np.hstack(training.designs), axis=0) == 0
    for selections in select(name, training):
        assert len(selections) == len(training.targets)
        for selection in selections:
            kept = selection.multipliers != 0
            assert selection.converged
            assert np.mean(selection.multipliers[kept] ** 2) == pytest.approx(1)
            assert not selection.weights[constant].any()
            if not selection.fell_back:
                ratios = np.abs(selection.weights[kept]) / selection.multipliers[kept]
                np.testing.assert_allclose(ratios, ratios[0])


@each_selector
@pytest.mark.parametrize("factor", [1e-6, 48**-0.5, 1e6])
def test_units_and_offsets_change_no_multiplier(name, factor):
    training = training_of(simulate(sizes=(18, 30)))
    moved = changed(training, lambda x: (x + 3) * factor)
    for (before,), (after,) in zip(select(name, training), select(name, moved), strict=True):
        assert not before.fell_back
        np.testing.assert_allclose(after.multipliers, before.multipliers, atol=1e-2)
        unit = 1 if name == "mkl" else factor
        np.testing.assert_allclose(after.weights * unit, before.weights, atol=1e-3)


@each_selector
def test_forty_people_with_two_thousand_features(name):
    training = training_of(simulate(sizes=(20, 20), widths=(1000, 1000), planted=2, shift=3))
    for (selection,) in select(name, training):
        assert selection.converged
        assert np.argmax(selection.weights) in {0, 1, 1000, 1001}


@pytest.mark.parametrize("name", ["hgmfs", "smml"])
def test_the_strongest_feature_is_kept_when_nothing_survives(name):
    data = simulate(planted=0)
    data.blocks["m1"].values[data.labels == 1, 3] -= 3
    ((selection,), *_) = select(name, training_of(data), lambda_ratio=1)
    assert selection.fell_back
    np.testing.assert_array_equal(selection.multipliers, np.arange(40) == 23)


@each_selector
def test_constant_features_alone_fall_back(name):
    training = changed(training_of(simulate()), lambda x: np.full_like(x, 0.1))
    for (selection,) in select(name, training):
        assert selection.fell_back
        assert selection.converged
        assert selection.multipliers.sum() == 1


@each_selector
def test_running_out_of_iterations_is_reported(name, monkeypatch):
    monkeypatch.setattr(hinge, "MAX_ITERATIONS", 1)
    monkeypatch.setattr(triplets, "MAX_ITERATIONS", 2)
    assert not any(selection.converged for (selection,) in select(name, training_of(simulate())))
