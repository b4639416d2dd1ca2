"""What holds for every selector with a graph of people, fixed or learned."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurofuse.selection import SELECTORS
from tests.studies import dataset_of, simulate, training_of

AXES = {
    "euclid": {"sigma": [0.1, 1]},
    "m2tfs": {"sigma": [0.1, 1]},
    "hypergraph": {"sigma": [0.1, 1], "k": [3, 7]},
    "mfcc": {"sigma": [0.1, 1], "features_per_split": [1, 5]},
    "asmfs": {"sigma": [0.1, 1], "k": [3, 7]},
    "setmfs": {"alpha": [0.1, 1], "gamma": [0.1, 1], "eta": [1, 3]},
}
VARIANTS = [(name, {}) for name in AXES if name != "mfcc"] + [
    ("mfcc", {"trees": 20}),
    ("mfcc", {"trees": 20, "forest": "unsupervised", "penalty": "raw"}),
    ("setmfs", {"learn_neighbours": True}),
]
TRAINING = training_of(simulate(sizes=(15, 15), widths=(12, 12)))


def weights_of(name, **grid):
    return np.array([each.weights for each in SELECTORS[name](**grid).select(TRAINING)[0]])


@st.composite
def awkward_trainings(draw):
    """Tiny classes, unequal widths, constant columns and duplicate rows."""
    sizes = draw(st.tuples(st.integers(1, 10), st.integers(1, 10)))
    widths = draw(st.lists(st.integers(1, 12), min_size=1, max_size=3))
    data = simulate(draw(st.integers(0, 1000)), sizes, widths)
    rows = np.arange(sum(sizes)) % draw(st.sampled_from([20, 20, 5, 2, 1]))
    matrices = {modality: block.values[rows] for modality, block in data.blocks.items()}
    matrices["m0"][:, : draw(st.integers(0, 2))] = 3
    return training_of(dataset_of(matrices, data.labels, shared_names=draw(st.booleans())))


@pytest.mark.parametrize(("name", "grid"), VARIANTS)
@given(training=awkward_trainings())
def test_default_grids_descend_and_converge_on_awkward_data(name, grid, training):
    selector, y = SELECTORS[name](**grid), training.targets[0]
    selections = selector.select_for(training, y)
    assert len(selections) == selector.size <= 16
    for selection in selections:
        assert selection.converged and selection.multipliers.any()
        assert np.isfinite(selection.weights).all()
        assert (np.diff(selection.objective) <= 1e-8 * selection.objective[0]).all()
    for graph in selector.similarities(training, y).values():
        assert graph.shape == (len(y), len(y)) and (graph >= 0).all()


@given(training=awkward_trainings(), k=st.integers(1, 12))
def test_learned_rows_lie_on_the_simplex_and_asmfs_keeps_to_k_of_one_class(training, k):
    y = training.targets[0]
    topology, neighbours = (
        SELECTORS[name](k=k).similarities(training, y)["shared"] for name in ("setmfs", "asmfs")
    )
    peers = (y[:, None] == y) & ~np.eye(len(y), dtype=bool)
    np.testing.assert_allclose(topology.sum(axis=1), 1)
    np.testing.assert_allclose(neighbours.sum(axis=1), peers.any(axis=1))
    assert not neighbours[~peers].any() and np.count_nonzero(neighbours, axis=1).max() <= k


@pytest.mark.parametrize("name", AXES)
def test_selections_come_in_grid_order_and_each_axis_matters(name):
    grid = {"lambda_ratio": [0.1, 0.3], **AXES[name]}
    together = weights_of(name, **grid)
    alone = [weights_of(name, **point)[0] for point in SELECTORS[name](**grid).points()]
    np.testing.assert_allclose(together, alone, atol=1e-6)
    assert len(np.unique(together.round(4), axis=0)) == len(together)


@pytest.mark.parametrize("name", AXES)
def test_without_the_graph_term_it_is_the_group_lasso(name):
    off = {"eta": 0, "alpha": 1} if name == "setmfs" else {"sigma": 0}
    expected = weights_of("group_lasso")
    assert expected.any(axis=1).all()
    np.testing.assert_allclose(weights_of(name, **off), expected, atol=1e-6)


def test_importing_them_loads_no_solver():
    heavy = "numba", "scipy", "neurofuse.solvers"
    code = (
        "import sys; from neurofuse.selection import SELECTORS;"
        f"[SELECTORS[name]() for name in {list(AXES)}]; print(*sys.modules.keys() & {heavy})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


@pytest.mark.parametrize("name", AXES)
def test_features_that_bear_on_the_labels_only_by_rounding_get_no_weight(name):
    x = np.tile([[0.1, 0.7], [0.2, 0.1], [0.7, 0.3]], (4, 1))
    training = training_of(dataset_of({"m0": x}, np.repeat([0, 1], [3, 9])))
    for selection in SELECTORS[name]().select(training)[0]:
        assert selection.fell_back and not selection.weights.any()
