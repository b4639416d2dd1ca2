import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso

from neurofuse.solvers.sparse import NARROW, Groups, SparseProblem


def sample(n, widths, seed=0, shared=0.7):
    rng = np.random.default_rng(seed)
    y = np.resize([1.0, -1.0], n)
    designs = [rng.normal(size=(n, d)) + shared * rng.normal(size=(n, 1)) for d in widths]
    for x in designs:
        x[:, :4] += 0.5 * y[:, None]
    return [(x - x.mean(axis=0)) / x.std(axis=0) for x in designs], y


def grouped(index, modalities):
    return Groups(index, np.sqrt(np.bincount(index) / modalities))


def by_region(widths):
    return grouped(np.concatenate([np.arange(d) for d in widths]), len(widths))


def class_laplacian(y):
    same = (y == y[:, None]).astype(float)
    return np.diag(same.sum(axis=1)) - same


def assert_optimal(designs, y, groups, terms, strength, fit, tol=2e-6):
    """Check the KKT conditions and the reported objective, from the definition."""
    parts = np.split(fit.weights, np.cumsum([x.shape[1] for x in designs])[:-1])
    gradients, objective = [], 0.0
    for x, w, term in zip(designs, parts, terms, strict=True):
        p = x @ w
        gradients.append(x.T @ (p - y + 2 * term @ p))
        objective += (y - p) @ (y - p) / 2 + p @ term @ p
    gradient = np.concatenate(gradients)
    for g, omega in enumerate(groups.penalty):
        w, slope, limit = (
            fit.weights[groups.index == g],
            gradient[groups.index == g],
            strength * omega,
        )
        objective += limit * np.linalg.norm(w)
        if w.any():
            assert np.linalg.norm(slope + limit * w / np.linalg.norm(w)) <= tol * limit
        else:
            assert np.linalg.norm(slope) <= (1 + tol) * limit
    assert fit.converged and fit.weights.any()
    assert fit.objective[-1] == pytest.approx(objective, rel=1e-7)
    assert (np.diff(fit.objective) <= 1e-8 * fit.objective[0]).all()


@given(
    n=st.integers(6, 70),
    widths=st.lists(st.sampled_from([1, 3, 20, 90, NARROW + 50]), min_size=1, max_size=3),
    sigma=st.sampled_from([0, 0.01, 1, 100]),
    shared=st.sampled_from([0, 0.7, 4]),
    run=st.sampled_from([1, 1, 4]),
    flawed=st.booleans(),
    seed=st.integers(0, 10**6),
)
def test_every_fit_of_a_path_is_optimal(n, widths, sigma, shared, run, flawed, seed):
    designs, y = sample(n, widths, seed, shared)
    if flawed and widths[0] > 2:
        designs[0][:, 1], designs[0][:, 2] = designs[0][:, 0], 0
    groups = grouped(by_region(widths).index // run, len(widths))
    graph, sigmas = class_laplacian(y), sigma / 10.0 ** np.arange(len(widths))
    problem = SparseProblem(designs, y, groups, [graph] * len(widths))
    lambdas = problem.lambda_max * np.array([0.1, 0.9, 0.02, 0.4])
    for strength, fit in zip(lambdas, problem.solve_path(lambdas, sigmas), strict=True):
        assert_optimal(designs, y, groups, [s * graph for s in sigmas], strength, fit)


@pytest.mark.parametrize("widths", [[90], [90, 90], [90] * 5, [1000]])
@pytest.mark.parametrize("sigma", [0, 10, 1e4])
def test_one_problem_serves_every_sigma_however_stiff(widths, sigma):
    designs, y = sample(80, widths)
    groups, graph = by_region(widths), class_laplacian(y)
    problem = SparseProblem(designs, y, groups, [graph] * len(widths))
    lambdas = problem.lambda_max * np.geomspace(0.7, 0.02, 6)
    problem.solve_path(lambdas, 0.1)
    for strength, fit in zip(lambdas, problem.solve_path(lambdas, sigma), strict=True):
        assert_optimal(designs, y, groups, [sigma * graph] * len(widths), strength, fit, tol=1e-5)


@pytest.mark.parametrize(("n", "seed", "share"), [(44, 1451, 0.02), (34, 320, 1e-3)])
def test_many_tied_columns_as_in_genotypes(n, seed, share):
    [x], y = sample(n, [400], seed, shared=5)
    designs, groups = [np.sign(x)], by_region([400])
    problem = SparseProblem(designs, y, groups)
    [fit] = problem.solve_path([share * problem.lambda_max])
    assert_optimal(designs, y, groups, [np.zeros((n, n))], share * problem.lambda_max, fit)


@pytest.mark.parametrize("repeated", [0, 300])
def test_a_lasso_that_keeps_hundreds_of_columns(repeated):
    [x], y = sample(300, [1500])
    x[:, 1500 - repeated :] = x[:, :repeated]
    problem, groups = SparseProblem([x], y, by_region([1500])), by_region([1500])
    lambdas = problem.lambda_max * np.array([0.04, 0.01])
    for strength, fit in zip(lambdas, problem.solve_path(lambdas), strict=True):
        assert_optimal([x], y, groups, [np.zeros((300, 300))], strength, fit)
    assert np.count_nonzero(fit.weights) > NARROW


@given(width=st.sampled_from([20, 600]), sigma=st.sampled_from([0, 0.01]), seed=st.integers(0, 999))
def test_copies_share_the_weight_that_one_would_get_alone(width, sigma, seed):
    [x], y = sample(60, [width], seed)
    rng = np.random.default_rng(seed)
    source = rng.permutation(np.append(np.arange(width), rng.integers(width // 2, size=width // 2)))
    signs, rounding = rng.choice([-1, 1], len(source)), rng.normal(1, 1e-15, (60, len(source)))

    def weights(design):
        problem = SparseProblem([design], y, by_region([design.shape[1]]), [class_laplacian(y)])
        return problem.solve_path([0.1 * problem.lambda_max], sigma, tol=1e-10)[0].weights

    expected = signs * (weights(x) / np.bincount(source))[source]
    found = weights(x[:, source] * signs * rounding)
    assert_allclose(found, expected, atol=1e-7)
    assert found.any() and ((found != 0) == (expected != 0)).all()


def test_unequal_sets_match_cvxpy():
    designs, y = sample(40, [12, 8, 3, 6])
    regions, markers, genes = [*range(12), *range(7, -1, -1)], [12, 13, 14], [15] * 4 + [16] * 2
    groups, graph = grouped(np.array(regions + markers + genes), 4), class_laplacian(y)
    problem = SparseProblem(designs, y, groups, [graph, None, None, None])
    strength = 0.3 * problem.lambda_max
    [fit] = problem.solve_path([strength], 0.05)

    parts = [cp.Variable(x.shape[1]) for x in designs]
    w = cp.hstack(parts)
    loss = sum(cp.sum_squares(y - x @ part) for x, part in zip(designs, parts, strict=True)) / 2
    loss += 0.05 * cp.quad_form(designs[0] @ parts[0], cp.psd_wrap(graph))
    norms = cp.hstack([cp.norm(w[groups.index == g]) for g in range(17)])
    best = cp.Problem(cp.Minimize(loss + strength * groups.penalty @ norms)).solve(cp.CLARABEL)
    assert fit.objective[-1] == pytest.approx(best, rel=1e-7)
    assert_allclose(fit.weights, w.value, atol=1e-4)
    assert 0 < np.count_nonzero(fit.weights) < 29


@pytest.mark.parametrize(("copies", "width"), [(1, 30), (3, 30), (1, 600)])
def test_identical_modalities_are_the_lasso(copies, width):
    [x], y = sample(50, [width])
    problem = SparseProblem([x] * copies, y, by_region([width] * copies))
    strength = 0.2 * problem.lambda_max
    [fit] = problem.solve_path([strength], tol=1e-10)
    alpha = strength / (50 * np.sqrt(copies))
    lasso = Lasso(alpha, fit_intercept=False, tol=1e-14, max_iter=10**5).fit(x, y).coef_
    assert lasso.any()
    assert_allclose(fit.weights, np.tile(lasso, copies), atol=1e-9)
    assert ((fit.weights != 0) == np.tile(lasso != 0, copies)).all()


@pytest.mark.parametrize("width", [20, 300])
def test_weights_vanish_exactly_at_lambda_max(width):
    designs, y = sample(30, [width] * 2)
    problem = SparseProblem(designs, y, by_region([width] * 2), [class_laplacian(y)] * 2)
    top = problem.lambda_max
    assert top == pytest.approx(np.hypot(*(y @ x for x in designs)).max())
    at, below = problem.solve_path([top, 0.999 * top], start=np.ones(2 * width))
    assert at.converged and not at.weights.any()
    assert np.count_nonzero(below.weights) == 2


def test_designs_of_zeros_select_nothing():
    problem = SparseProblem([np.zeros((4, 3))], np.array([1, -1, 1, -1]), by_region([3]))
    [fit] = problem.solve_path([0.5 * problem.lambda_max])
    assert problem.lambda_max == 0 and fit.converged and not fit.weights.any()


@pytest.mark.parametrize("width", [20, 300])
def test_a_start_at_the_answer_is_kept(width):
    designs, y = sample(30, [width] * 2)
    first, second = (SparseProblem(designs, y, by_region([width] * 2)) for _ in range(2))
    [cold] = first.solve_path([5.0])
    [warm] = second.solve_path([5.0], start=cold.weights)
    assert len(warm.objective) == 1 < len(cold.objective)
    assert (warm.weights == cold.weights).all()


def test_an_unreachable_tolerance_ends_and_says_so():
    designs, y = sample(20, [5])
    assert not SparseProblem(designs, y, by_region([5])).solve_path([1.0], tol=-1)[0].converged


def test_bad_input_is_refused():
    designs, y = sample(10, [3])
    with pytest.raises(ValueError, match="finite"):
        SparseProblem([designs[0] * np.nan], y, by_region([3]))
    with pytest.raises(ValueError, match="each column needs a group"):
        SparseProblem(designs, y, by_region([4]))
    with pytest.raises(ValueError, match="lambdas must be positive"):
        SparseProblem(designs, y, by_region([3])).solve_path([0.0])
