import numpy as np
import pytest

from neurofuse.search.landscape import (
    GridFold,
    flat_candidates,
    score_whole_grid,
    surface,
)
from neurofuse.search.nested import fit, scale, select
from tests.studies import (
    chains_of,
    cross_validate,
    fold_metrics,
    mean_auc,
    method_of,
    simulate,
    splits_of,
)


def grid_folds(method, data):
    for split in splits_of(data):
        steps = scale(chains_of(data), data, split)
        selection = select(method.selectors, True, data, split, steps)
        _, choices = fit(method, data, split, steps, selection)
        scores = score_whole_grid(method, data, split, steps, selection)
        yield GridFold(scores, [choice.merits for choice in choices])


def by_fold(data, scores):
    folds = [
        fold_metrics(data.labels[s.test], x, data.classes)
        for s, x in zip(splits_of(data), scores, strict=True)
    ]
    return {metric: np.array([fold[metric] for fold in folds]) for metric in folds[0]}


def per_candidate(method, data):
    return by_fold(data, [fold.scores for fold in grid_folds(method, data)])


@pytest.mark.parametrize("sizes", [(30, 30), (20, 20, 20)])
def test_each_cell_is_the_nested_figure_with_those_parameters_fixed(sizes):
    data, method = simulate(sizes=sizes, shift=0.6), method_of("lasso-mksvm")
    candidates = flat_candidates(method, list(data.blocks))
    scored = surface(list(grid_folds(method, data)), candidates, ["lambda_ratio", "C"])
    cells = {values: by_fold(data, scores) for values, scores in scored}
    assert len(cells) == 12
    assert len({figures["auc"].mean() for figures in cells.values()}) > 3
    for ratio, cost in (0.1, 1), (0.4, 10):
        fixed = method_of("lasso-mksvm", lasso={"lambda_ratio": ratio}, mksvm={"C": cost})
        assert cells[ratio, cost]["auc"].mean() == pytest.approx(mean_auc(fixed, data), abs=0.006)


def test_on_noise_the_best_grid_point_is_optimistic_and_the_nested_figure_is_not():
    method, figures = method_of("lasso-mksvm"), []
    for data in (simulate(seed, planted=0) for seed in range(8)):
        best = per_candidate(method, data)["auc"].mean(axis=0).max()
        figures.append([mean_auc(method, data), best])
    nested, optimistic = np.mean(figures, axis=0)
    assert nested == pytest.approx(0.5, abs=0.08)
    assert optimistic > nested + 0.08


def test_a_grid_point_is_judged_at_the_tasks_operating_point():
    data, aim = simulate(shift=0.6), {"sensitivity": 0.95}
    alone = cross_validate(method_of("none-svm", operating_point=aim, svm={"C": 1}), data)[0]
    figures = per_candidate(method_of("none-svm", operating_point=aim), data)
    np.testing.assert_allclose(figures["specificity"][:, 1], alone.per_fold["specificity"])
    assert figures["sensitivity"].mean() > 0.85 > figures["specificity"].mean()
