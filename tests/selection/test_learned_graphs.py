"""ASMFS and SETMFS: each step against cvxpy or SciPy, and each objective written out."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.linalg import solve_sylvester
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

from neurofuse.selection import SELECTORS
from neurofuse.solvers import simplex
from tests.studies import simulate, training_of

TRAINING = training_of(simulate(sizes=(7, 9), widths=(10, 10)))
DESIGNS, Y = TRAINING.designs, TRAINING.targets[0]
EYE = np.eye(len(Y))
STRENGTH = 0.3 * np.linalg.norm([Y @ x for x in DESIGNS], axis=0).max()
ALPHA, GAMMA, ETA, RHO = 0.4, 0.2, 1.5, 0.7
SETMFS = {"lambda_ratio": 0.3, "alpha": ALPHA, "gamma": GAMMA, "eta": ETA, "rho": RHO, "k": 4}


def apart(rows):
    return cdist(rows, rows, "sqeuclidean")


def laplacian(graph):
    return csgraph.laplacian((graph + graph.T) / 2)


def scores_of(w):
    return np.column_stack([x @ column for x, column in zip(DESIGNS, w.T, strict=True)])


def minimum(objective, variable, *constraints):
    tight = {"tol_gap_abs": 1e-9, "tol_gap_rel": 1e-9}
    cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL, **tight)
    return variable.value


def on_simplex(rows):
    return rows >= 0, cp.sum(rows, axis=1) == 1


def first_graph(distances, allowed, k):
    """The closed form for k neighbours, and the mean of half its denominator."""
    distances = np.where(allowed & (EYE == 0), distances, np.inf)
    ordered = np.sort(distances, axis=1)
    denominators = k * ordered[:, k] - ordered[:, :k].sum(axis=1)
    return (ordered[:, [k]] - distances).clip(0) / denominators[:, None], denominators.mean() / 2


def best_weights(graph, loss, strength, smoothing):
    w = cp.Variable((10, 2))
    objective = strength * cp.sum(cp.norm(w, axis=1))
    for m, x in enumerate(DESIGNS):
        roughness = cp.quad_form(x @ w[:, m], cp.psd_wrap(laplacian(graph)))
        objective += loss * cp.sum_squares(Y - x @ w[:, m]) + smoothing * roughness
    return minimum(objective, w)


def assert_fit(selector, w, graph, objective):
    (selection,) = selector.select_for(TRAINING, Y)
    assert 2 < selection.multipliers.sum() < 20
    np.testing.assert_allclose(selection.weights, w.T.ravel(), atol=1e-4)
    np.testing.assert_allclose(selector.similarities(TRAINING, Y)["shared"], graph, atol=2e-4)
    assert selection.objective[-1] == pytest.approx(objective, rel=1e-5)


def test_two_rounds_of_asmfs_match_cvxpy():
    sigma, k, same_class = 0.2, 3, Y[:, None] == Y
    s, ridge = first_graph(sum(map(apart, DESIGNS)), same_class, k)
    w = best_weights(s, 0.5, STRENGTH, 2 * sigma)
    for _ in range(2):
        delta, rows = apart(scores_of(w)), cp.Variable(s.shape)
        barred = first_graph(delta, same_class, k)[0] == 0
        cost = cp.sum(cp.multiply(rows, delta)) + ridge * cp.sum_squares(rows)
        s = minimum(cost, rows, *on_simplex(rows), rows[barred] == 0)
        w = best_weights(s, 0.5, STRENGTH, 2 * sigma)
    p = scores_of(w)
    objective = ((Y[:, None] - p) ** 2).sum() / 2 + STRENGTH * np.linalg.norm(w, axis=1).sum()
    objective += sigma * (s * apart(p) + ridge * s**2).sum()
    selector = SELECTORS["asmfs"](lambda_ratio=0.3, sigma=sigma, k=k, rounds=2, tolerance=1e-12)
    assert_fit(selector, w, s, objective)


def best_neighbours(s, anchor, degrees):
    z, columns = cp.Variable(s.shape), s / np.sqrt(degrees)
    cost = cp.sum(cp.multiply(z, apart(columns.T))) / 2 + cp.sum_squares(z - anchor)
    return minimum(cost, z, *on_simplex(z), cp.diag(z) == 0)


def topology_cost(s, manifold, expressions, p):
    """The terms of the SETMFS objective that hold S, which may be a variable."""
    values, vectors = np.linalg.eigh(manifold)
    pairs = GAMMA * sum(map(apart, expressions)) + ETA / 2 * apart(p)
    smoothness = cp.sum_squares(s @ (vectors * np.sqrt(values.clip(0))))
    return ALPHA * cp.sum_squares(s - EYE) + smoothness + cp.sum(cp.multiply(s, pairs))


@pytest.mark.parametrize("learn_neighbours", [False, True])
def test_two_rounds_of_setmfs_match_cvxpy_and_scipy(learn_neighbours):
    zs = anchors = [first_graph(apart(x), True, 4)[0] for x in DESIGNS]
    degrees = [(z + z.T).sum(axis=1) / 2 for z in anchors]
    kernels = [x @ x.T / 10 for x in DESIGNS]
    s, vs = sum(anchors) / 2, [np.linalg.solve(k + RHO * EYE, k) for k in kernels]
    w = best_weights(s, 1, 2 * STRENGTH, ETA)
    for _ in range(2):
        if learn_neighbours:
            zs = [best_neighbours(s, z, d) for z, d in zip(anchors, degrees, strict=True)]
        manifold = sum(
            laplacian(z) / np.outer(d, d) ** 0.5 for z, d in zip(zs, degrees, strict=True)
        )
        rows = cp.Variable(s.shape)
        s = minimum(topology_cost(rows, manifold, vs, scores_of(w)), rows, *on_simplex(rows))
        w = best_weights(s, 1, 2 * STRENGTH, ETA)
        vs = [solve_sylvester(2 * GAMMA * laplacian(s), k + RHO * EYE, k) for k in kernels]
    p = scores_of(w)
    objective = ((Y[:, None] - p) ** 2).sum() + 2 * STRENGTH * np.linalg.norm(w, axis=1).sum()
    objective += topology_cost(s, manifold, vs, p).value
    for x, v, z, anchor in zip(DESIGNS, vs, zs, anchors, strict=True):
        objective += ((x - v @ x) ** 2).sum() / 10 + (RHO * v**2 + (z - anchor) ** 2).sum()
    grid = SETMFS | {"rounds": 2, "tolerance": 1e-12, "learn_neighbours": learn_neighbours}
    assert_fit(SELECTORS["setmfs"](**grid), w, s, objective)


@pytest.mark.parametrize("name", ["asmfs", "setmfs"])
def test_running_out_of_rounds_is_reported(name):
    for selection in SELECTORS[name](rounds=1, tolerance=1e-12).select_for(TRAINING, Y):
        assert not selection.converged and len(selection.objective) == 2


def test_an_unsolved_topology_step_is_reported(monkeypatch):
    def gives_up(*problem):
        return simplex.minimise_rows(*problem)[0], False

    selector = SELECTORS["setmfs"](**SETMFS)
    assert selector.select_for(TRAINING, Y)[0].converged
    monkeypatch.setattr("neurofuse.solvers.topology.minimise_rows", gives_up)
    assert not selector.select_for(TRAINING, Y)[0].converged


@pytest.mark.parametrize(("name", "key", "share"), [("asmfs", "sigma", 2), ("setmfs", "eta", 0.5)])
def test_wide_designs_end_at_the_optimum_for_the_learned_graph(name, key, share):
    training = training_of(simulate(sizes=(12, 12), widths=(300, 300)))
    y, selector = training.targets[0], SELECTORS[name](lambda_ratio=0.3, **{key: 1})
    w = selector.select_for(training, y)[0].weights.reshape(2, -1)
    metric = np.eye(24) + 2 * share * laplacian(selector.similarities(training, y)["shared"])
    pull = np.array([(y - metric @ x @ v) @ x for x, v in zip(training.designs, w, strict=True)])
    strength = 0.3 * np.linalg.norm([y @ x for x in training.designs], axis=0).max()
    norms = np.linalg.norm(w, axis=0)
    assert norms.any() and np.linalg.norm(pull, axis=0).max() < strength * (1 + 1e-5)
    np.testing.assert_allclose(pull * norms, strength * w, atol=1e-5)
