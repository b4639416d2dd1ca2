import numpy as np
import pytest

from neurofuse.search.landscape import (
    GridFold,
    flat_candidates,
    per_candidate,
    score_whole_grid,
    surface,
)
from neurofuse.search.nested import fit, scale, select
from tests.studies import chains_of, cross_validate, mean_auc, method_of, simulate, splits_of


def grid_folds(method, data):
    for split in splits_of(data):
        steps = scale(chains_of(data), data, split)
        selection = select(method.selectors, True, data, split, steps)
        _, choices = fit(method, data, split, steps, selection)
        scores = score_whole_grid(method, data, split, steps, selection)
        yield GridFold(data.labels[split.test], scores, [choice.merits for choice in choices])


@pytest.mark.parametrize("sizes", [(30, 30), (20, 20, 20)])
def test_each_cell_is_the_nested_figure_with_those_parameters_fixed(sizes):
    data, method = simulate(sizes=sizes, shift=0.6), method_of("lasso-mksvm")
    candidates = flat_candidates(method, list(data.blocks))
    cells = dict(
        surface(list(grid_folds(method, data)), data.classes, candidates, ["lambda_ratio", "C"])
    )
    assert len(cells) == 12
    assert len({figures["auc"].mean() for figures in cells.values()}) > 3
    for ratio, cost in (0.1, 1), (0.4, 10):
        fixed = method_of("lasso-mksvm", lasso={"lambda_ratio": ratio}, mksvm={"C": cost})
        assert cells[ratio, cost]["auc"].mean() == pytest.approx(mean_auc(fixed, data), abs=0.006)


def test_on_noise_the_best_grid_point_is_optimistic_and_the_nested_figure_is_not():
    method, figures = method_of("lasso-mksvm"), []
    for data in (simulate(seed, planted=0) for seed in range(8)):
        best = per_candidate(list(grid_folds(method, data)), data.classes)["auc"].mean(axis=0).max()
        figures.append([mean_auc(method, data), best])
    nested, optimistic = np.mean(figures, axis=0)
    assert nested == pytest.approx(0.5, abs=0.08)
    assert optimistic > nested + 0.08


def test_a_grid_point_is_judged_at_the_tasks_operating_point():
    data, aim = simulate(shift=0.6), {"sensitivity": 0.95}
    grid = list(grid_folds(method_of("none-svm", operating_point=aim), data))
    alone = cross_validate(method_of("none-svm", operating_point=aim, svm={"C": 1}), data)[0]
    figures = per_candidate(grid, data.classes)
    np.testing.assert_allclose(figures["specificity"][:, 1], alone.per_fold["specificity"])
    assert figures["sensitivity"].mean() > 0.85 > figures["specificity"].mean()
