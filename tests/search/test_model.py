import numpy as np
import pytest

from neurofuse.io.artifacts import read_tree, write_tree
from neurofuse.search.model import load_model
from neurofuse.search.nested import fit_model
from neurofuse.splits import Split, with_inner
from tests.studies import EVERY_METHOD, chains_of, method_of, simulate


def on_everyone(method, data):
    rows = np.arange(len(data.ids))
    split = with_inner(Split(rows, rows[:0], 0), data.labels, data.persons, 2)
    return fit_model(method, chains_of(data), data, split)


def stored(model, path):
    write_tree(path, model.dump())
    return load_model(read_tree(path))


@pytest.mark.parametrize("name", EVERY_METHOD)
def test_a_stored_model_scores_the_same_alone_or_in_a_batch(name, tmp_path):
    data = simulate(widths=(6, 6))
    model = on_everyone(method_of(name, operating_point={"sensitivity": 0.9}), data)
    loaded, scores = stored(model, tmp_path / "model.npz"), model.score(data.blocks)
    np.testing.assert_array_equal(loaded.score(data.blocks), scores)
    np.testing.assert_array_equal(loaded.probability(scores), model.probability(scores))
    np.testing.assert_array_equal(loaded.coefficients, model.coefficients)
    np.testing.assert_allclose(loaded.score(data.rows([7]).blocks), scores[:, [7]], atol=1e-9)


@pytest.mark.parametrize(
    ("name", "kernel", "holds"),
    [("svm", "linear", False), ("svm", "rbf", True), ("knn", "rbf", True), ("rf", "rbf", False)],
)
def test_a_model_says_whether_it_holds_rows(name, kernel, holds, tmp_path):
    data = simulate(widths=(6,))
    model = on_everyone(method_of(f"none-{name}", svm={"kernel": kernel}), data)
    assert stored(model, tmp_path / "model.npz").holds_rows == holds
    with np.load(tmp_path / "model.npz") as file:
        assert np.isin(model.steps.apply(data.blocks)["m0"].values, file["float64"]).any() == holds


def test_coefficients_are_the_slopes_of_each_classs_score():
    data = simulate(sizes=(20, 20, 20), widths=(12, 4))
    model = on_everyone(method_of("lasso-mksvm"), data)
    x = np.hstack([block.values for block in model.steps.apply(data.blocks).values()])
    rest = model.score(data.blocks) - model.coefficients @ x.T
    np.testing.assert_allclose(np.ptp(rest, axis=1), 0, atol=1e-9)
