import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.svm import SVC

from neurofuse.solvers import svm
from neurofuse.solvers.svm import fit_svm, score_kernel_mixes


def sample(n, width, seed=0):
    rng = np.random.default_rng(seed)
    y = np.resize([1.0, -1.0, -1.0], n)
    return (rng.normal(size=(n, width)) + 0.3 * y[:, None]) / np.sqrt(width), y


def balanced(y):
    return np.where(y > 0, 0.5 / np.mean(y > 0), 0.5 / np.mean(y < 0))


def assert_optimal(kernel, y, upper, fit):
    alpha, margin = fit.dual * y, y * (kernel @ fit.dual + fit.intercept)
    assert fit.converged
    assert alpha.any() and (alpha >= 0).all() and (alpha <= upper).all()
    assert abs(fit.dual.sum()) < 1e-9 * alpha.max()
    assert (margin[alpha < upper * (1 - 1e-8)] > 1 - 1e-5).all()
    assert (margin[alpha > upper * 1e-8] < 1 + 1e-5).all()


@pytest.mark.parametrize("width", [1, 3, 30, 200])
@pytest.mark.parametrize("cost", [2**-7, 1, 100])
def test_matches_svc(width, cost):
    # These bounds are exact in binary. With others, rounding can make LIBSVM take an end of the
    # interval of optimal intercepts in place of its middle.
    x, y = sample(81, width)
    kernel = x @ x.T
    fit = fit_svm(kernel, y, cost * np.where(y > 0, 1.5, 0.75))
    reference = SVC(C=cost, kernel="precomputed", class_weight="balanced", tol=1e-8).fit(kernel, y)
    # LIBSVM holds its kernel in single precision.
    scores = kernel @ fit.dual + fit.intercept
    assert_allclose(scores, reference.decision_function(kernel), atol=1e-5 + 2e-5 * cost)


@pytest.mark.parametrize("n", [50, 71, 80])
def test_rounding_does_not_move_the_intercept_when_every_dual_is_at_its_bound(n):
    x, y = sample(n, 3)
    kernel, upper = x @ x.T, 0.01 * balanced(y)
    residual = y - kernel @ (y * upper)
    middle = (residual[y > 0].min() + residual[y < 0].max()) / 2
    assert fit_svm(kernel, y, upper).intercept == pytest.approx(middle)


@given(
    n=st.integers(2, 150),
    width=st.integers(1, 40),
    cost=st.sampled_from([1e-4, 0.01, 1, 100, 1e4]),
    seed=st.integers(0, 10**6),
    ties=st.booleans(),
    warm=st.booleans(),
)
def test_reaches_the_optimum_from_any_start(n, width, cost, seed, ties, warm):
    x, y = sample(n, width, seed)
    x = np.sign(x) if ties else x
    rng = np.random.default_rng(seed)
    upper = cost * rng.choice([0.5, 1, 3], n)
    fit = fit_svm(x @ x.T, y, upper, start=cost * rng.normal(size=n) if warm else None)
    assert_optimal(x @ x.T, y, upper, fit)


def test_more_rows_on_the_margin_than_the_basis_holds():
    x, y = sample(2 * svm.MAX_BASIS, 8)
    kernel = np.exp(-2 * ((x[:, None] - x) ** 2).sum(axis=2))
    upper = np.full(len(y), 100.0)
    fit = fit_svm(kernel, y, upper)
    assert_optimal(kernel, y, upper, fit)
    assert np.sum((fit.dual != 0) & (np.abs(fit.dual) < 100)) > svm.MAX_BASIS


def test_a_zero_kernel_scores_the_heavier_class_or_neither():
    _, y = sample(31, 1)
    zero, mixes, costs = np.zeros((1, 31, 31)), np.ones((3, 1)), np.array([0.01, 1, 100])
    assert_allclose(score_kernel_mixes(zero, zero, y, np.ones(31), mixes, costs), -1)
    assert_allclose(score_kernel_mixes(zero, zero, y, balanced(y), mixes, costs), 0, atol=1e-12)


def test_a_row_without_weight_is_left_out():
    x, y = sample(40, 5)
    fit = fit_svm(x @ x.T, y, np.arange(40) >= 10)
    rest = fit_svm(x[10:] @ x[10:].T, y[10:], np.ones(30))
    assert_allclose(fit.dual, np.append(np.zeros(10), rest.dual), atol=1e-5)
    assert fit.intercept == pytest.approx(rest.intercept, abs=1e-5)


@given(seed=st.integers(0, 10**6), shuffled=st.booleans())
def test_mixes_equal_separate_fits_in_any_order(seed, shuffled):
    blocks = [sample(70, width, seed + width)[0] for width in (2, 9, 60)]
    y = sample(60, 1)[1]
    kernels = np.array([x @ x[:60].T for x in blocks])
    mixes = np.repeat([[1, 0, 0], [0.8, 0.2, 0], [0.3, 0.3, 0.4], [0, 0, 1]], 4, axis=0)
    costs = np.tile([0.01, 0.3, 1, 100], 4)
    order = np.random.default_rng(seed).permutation(16) if shuffled else np.arange(16)
    mixes, costs = mixes[order], costs[order]
    train, test = kernels[:, :60], kernels[:, 60:]
    scores = score_kernel_mixes(train, test, y, balanced(y), mixes, costs, tol=1e-8)
    for mix, cost, row in zip(mixes, costs, scores, strict=True):
        fit = fit_svm(np.tensordot(mix, train, 1), y, cost * balanced(y), tol=1e-8)
        assert_allclose(row, np.tensordot(mix, test, 1) @ fit.dual + fit.intercept, atol=1e-5)


def test_an_unreachable_tolerance_ends_and_says_so():
    x, y = sample(30, 4)
    kernel, ones = x @ x.T, np.ones(30)
    assert not fit_svm(kernel, y, ones, tol=-1).converged
    with pytest.warns(RuntimeWarning, match="did not converge"):
        score_kernel_mixes(kernel[None], kernel[None], y, ones, np.ones((1, 1)), ones[:1], tol=-1)


def test_any_array_layout_uses_one_compilation():
    x, y = sample(20, 3)
    kernel = np.asfortranarray(x @ x.T)[None]
    plain = score_kernel_mixes(kernel.copy(), kernel.copy(), y, np.ones(20), [[1.0]], [1.0])
    kernel.flags.writeable = False
    odd = score_kernel_mixes(kernel, kernel, y.astype(int), np.ones(40)[::2], [[1]], [1])
    assert (plain == odd).all()
    assert len(svm._score_mixes.signatures) == 1


@pytest.mark.parametrize(
    ("kernel", "y", "upper", "message"),
    [
        (np.eye(2), [1, 0], [1, 1], r"\+1 and -1"),
        (np.eye(2), [1, 1], [1, 1], "both classes"),
        (np.eye(2), [1, -1], [1, -1], "negative"),
        (np.eye(3), [1, -1], [1, 1], "shape"),
        (np.full((2, 2), np.nan), [1, -1], [1, 1], "finite"),
    ],
)
def test_bad_input_is_refused(kernel, y, upper, message):
    with pytest.raises(ValueError, match=message):
        fit_svm(kernel, y, upper)
