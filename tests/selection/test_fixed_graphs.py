"""The selectors whose graphs are built once, against definitions written out."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.sparse import csgraph
from scipy.spatial.distance import pdist, squareform

from neurofuse.selection import SELECTORS
from neurofuse.solvers import forest
from tests.studies import dataset_of, simulate, training_of

TRAINING = training_of(simulate(sizes=(9, 13), widths=(10, 10)))
X, Y = TRAINING.designs[0], TRAINING.targets[0]


def graph_of(name, training=TRAINING, **grid):
    return SELECTORS[name](**grid).similarities(training, training.targets[0])["m0"]


@pytest.mark.parametrize(
    ("name", "grid", "penalty"),
    [
        ("euclid", {}, csgraph.laplacian),
        ("m2tfs", {}, csgraph.laplacian),
        ("hypergraph", {}, lambda graph: np.eye(len(graph)) - graph),
        ("mfcc", {"trees": 50}, csgraph.laplacian),
        ("mfcc", {"trees": 50, "penalty": "raw"}, np.asarray),
        ("mfcc", {"trees": 50, "forest": "unsupervised"}, csgraph.laplacian),
    ],
)
def test_weights_and_objective_match_cvxpy(name, grid, penalty):
    sigma = {"m0": 0.3, "m1": 2}
    selector = SELECTORS[name](lambda_ratio=0.3, sigma=sigma, **grid)
    w = cp.Variable((10, 2))
    strength = 0.3 * np.linalg.norm([Y @ x for x in TRAINING.designs], axis=0).max()
    objective = strength * cp.sum(cp.norm(w, axis=1))
    for m, (modality, graph) in enumerate(selector.similarities(TRAINING, Y).items()):
        p, matrix = TRAINING.designs[m] @ w[:, m], penalty(graph)
        matrix = cp.psd_wrap(matrix / matrix.diagonal().mean())
        objective += cp.sum_squares(Y - p) / 2 + sigma[modality] * cp.quad_form(p, matrix)
    best = cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL)
    (selection,) = selector.select_for(TRAINING, Y)
    assert 2 < selection.multipliers.sum() < 20
    assert selection.objective[-1] == pytest.approx(best, rel=1e-6)
    np.testing.assert_allclose(selection.weights, w.value.T.ravel(), atol=1e-4)


def test_euclid_is_a_heat_kernel_as_wide_as_the_mean_squared_distance():
    distances = pdist(X, "sqeuclidean")
    np.testing.assert_allclose(
        graph_of("euclid"), np.exp(-squareform(distances) / distances.mean())
    )


@pytest.mark.parametrize("k", [2, 7, 100])
def test_the_hypergraph_laplacian_is_semidefinite_and_null_on_root_degrees(k):
    nearest = squareform(pdist(X)).argsort(axis=1)[:, :k]
    incidence = np.array([[vertex in edge for edge in nearest] for vertex in range(len(X))], float)
    roots = np.sqrt(incidence.sum(axis=1))
    graph = graph_of("hypergraph", k=k)
    expected = incidence @ incidence.T / np.outer(roots, roots) / min(k, len(X))
    np.testing.assert_allclose(graph, expected)
    penalty = SELECTORS["hypergraph"]().penalty_matrix(graph)
    assert np.linalg.eigvalsh(penalty).min() > -1e-12
    np.testing.assert_allclose(penalty @ roots, 0, atol=1e-12)


def test_m2tfs_penalises_the_spread_within_classes():
    p, penalty = X[:, 0], SELECTORS["m2tfs"]().penalty_matrix(graph_of("m2tfs"))
    assert p @ penalty @ p == pytest.approx(9**2 * p[Y < 0].var() + 13**2 * p[Y > 0].var())


@pytest.mark.parametrize(("kind", "same"), [("supervised", False), ("unsupervised", True)])
def test_only_the_supervised_forest_reads_the_labels(kind, same):
    selector = SELECTORS["mfcc"](trees=30, forest=kind)
    first, second = (selector.similarities(TRAINING, y)["m0"] for y in (Y, np.roll(Y, 1)))
    assert np.array_equal(first, second) == same


def test_the_unsupervised_forest_finds_clusters_that_the_labels_ignore():
    cluster = np.repeat([0, 1], 20)
    x = np.random.default_rng(0).normal(size=(40, 8)) + 4 * cluster[:, None]
    training = training_of(dataset_of({"m0": x}, np.arange(40) % 2))
    graph = graph_of("mfcc", training, forest="unsupervised", trees=100) - np.eye(40)
    together = cluster[:, None] == cluster
    assert graph[together].mean() > 10 * graph[~together].mean()


@pytest.mark.parametrize(("given", "used"), [(None, [4, 1]), ([2, 9], [2, 2, 9, 3])])
def test_each_forest_is_grown_once_with_features_per_split_clipped(monkeypatch, given, used):
    grown, grow = [], forest.grow_forest
    monkeypatch.setattr(forest, "grow_forest", lambda *args: grown.append(args[3]) or grow(*args))
    training = training_of(simulate(widths=(20, 3)))
    SELECTORS["mfcc"](trees=5, features_per_split=given).select(training)
    assert grown == used
