"""Estimators give the workflow's numbers."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from neurofuse.estimators import SELECTOR_ESTIMATORS, GroupLassoSelector, MultiKernelSVC
from neurofuse.estimators.parameters import default_point
from neurofuse.search.nested import fit_model
from neurofuse.selection import SELECTORS
from tests.estimators.tables import shuffled, table_of
from tests.studies import chains_of, method_of, simulate, splits_of, training_of


def workflow(method, data, chains):
    """The first split, its Model, and that Model's test scores."""
    split = splits_of(data)[0]
    model = fit_model(method, chains, data, split)
    return split, model, model.score(data.rows(split.test).blocks)


@pytest.mark.parametrize("name", SELECTORS)
def test_a_pipeline_scores_as_the_workflow_does(name):
    data = simulate(widths=(12, 12, 3))
    grids = {name: default_point(SELECTORS[name]), "mksvm": {"C": 1}}
    split, model, expected = workflow(method_of(f"{name}-mksvm", **grids), data, chains_of(data))
    ((member,),) = model.members
    table, modalities, regions = table_of(data.blocks)
    pipeline = make_pipeline(
        StandardScaler(),
        SELECTOR_ESTIMATORS[name](modalities=modalities, regions=regions, random_state=split.seed),
        MultiKernelSVC(modalities=modalities, beta=member.fit.kernel_weights),
    ).set_output(transform="pandas")
    pipeline.fit(table.iloc[split.train], data.labels[split.train])
    np.testing.assert_allclose(pipeline[1].weights_[0], member.selection.weights, atol=1e-6)
    scores = pipeline.decision_function(table.iloc[split.test])
    np.testing.assert_allclose(scores, expected[0], atol=1e-4)
    assert np.ptp(scores) > 0.5


@pytest.mark.parametrize("kernel", ["linear", {"m0": "rbf", "m1": "linear"}])
@pytest.mark.parametrize("sizes", [(35, 25), (25, 20, 20)])
def test_kernel_weights_are_searched_as_in_the_workflow(sizes, kernel):
    data = simulate(sizes=sizes, widths=(12, 8))
    method = method_of("none-mksvm", mksvm={"C": 1, "gamma": 1, "kernel": kernel})
    split, model, expected = workflow(method, data, {"m0": [], "m1": []})
    table, modalities, _ = table_of(data.blocks)
    train, test = shuffled(table).iloc[split.train], shuffled(table).iloc[split.test]
    svc = MultiKernelSVC(
        modalities=modalities, kernel=kernel, inner_folds=3, random_state=split.seed
    )
    svc.fit(train, data.labels[split.train])
    assert svc.kernel_weights_ == [member.fit.kernel_weights for (member,) in model.members]
    np.testing.assert_allclose(svc.decision_function(test), expected.T.squeeze(), atol=1e-4)
    if kernel == "linear":
        np.testing.assert_allclose(test @ svc.coef_.T + svc.intercept_, expected.T, atol=1e-4)


def test_three_classes_keep_what_any_class_keeps_whatever_the_columns_order_and_units():
    data = simulate(sizes=(20, 20, 20))
    selections = SELECTORS["group_lasso"](lambda_ratio=0.6).select(training_of(data))
    weights = np.array([selection.weights for (selection,) in selections])
    table, modalities, regions = table_of(data.blocks)
    selector = GroupLassoSelector(lambda_ratio=0.6, modalities=modalities, regions=regions)
    given = shuffled(table) * np.arange(1, 41) + 100
    selector.fit(given, np.array(["a", "b", "c"])[data.labels])
    order = table.columns.get_indexer(given.columns)
    np.testing.assert_allclose(selector.weights_, weights[:, order], atol=1e-5)
    np.testing.assert_array_equal(selector.get_support(), weights.any(axis=0)[order])
    np.testing.assert_array_equal(selector.transform(given), given.loc[:, selector.get_support()])
    assert weights.all(axis=0).sum() < selector.get_support().sum() < 40
