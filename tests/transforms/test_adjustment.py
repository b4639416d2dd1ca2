from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from neurofuse.data import Block
from neurofuse.features import KINDS
from neurofuse.search.nested import fit_model
from neurofuse.transforms import STEPS
from neurofuse.transforms.adjustment import Adjustment
from tests.studies import dataset_of, method_of, splits_of


def test_it_subtracts_the_least_squares_line_and_bounds_it_on_request():
    rng = np.random.default_rng(0)
    size, values = rng.uniform(80, 90, 30), rng.normal(size=(30, 2))
    values[:4, 1] = np.nan
    training = Block(values, np.arange(2), nuisance=size[:, None])
    slopes = [np.polyfit(size, values[:, 0], 1)[0], np.polyfit(size[4:], values[4:, 1], 1)[0]]
    new = Block(np.zeros((2, 2)), np.arange(2), nuisance=np.array([[85], [10]]))
    for step, far in (Adjustment(), 10), (Adjustment(bounded=1), size.min()):
        expected = np.outer(size.mean() - np.array([85, far]), slopes)
        np.testing.assert_allclose(step.apply(step.fit(training), new).values, expected)


def test_a_constant_nuisance_changes_nothing():
    block = Block(np.arange(6.0).reshape(3, 2), np.arange(2), nuisance=np.full((3, 1), 0.1))
    np.testing.assert_array_equal(
        Adjustment().apply(Adjustment().fit(block), block).values, block.values
    )


def test_regions_lost_in_patients_alone_do_not_turn_noise_into_a_diagnosis():
    kind = KINDS["timeseries"](kind="timeseries", path="{subject}", tr=2)
    rng, labels = np.random.default_rng(0), np.arange(80) % 2
    series = rng.normal(size=(80, 100, 40))
    series[labels == 1, :, :4] = 0
    found = [kind.network_features(each, 2, tuple("r" * 40)) for each in series]
    data = dataset_of({"net": np.array([each.values for each in found])}, labels)
    sizes = np.array([each.quality[kind.nuisance()] for each in found], float)
    data = replace(data, blocks={"net": replace(data.blocks["net"], nuisance=sizes[:, None])})

    def accuracy(steps):
        chains, right = {"net": list(map(STEPS.load, steps))}, []
        for split in splits_of(data):
            model = fit_model(method_of("none-svm"), chains, data, split)
            right += list((model.score(data.rows(split.test).blocks)[0] > 0) == labels[split.test])
        return np.mean(right)

    assert accuracy(kind.steps()[1:]) > 0.9
    assert accuracy(kind.steps()) == pytest.approx(0.5, abs=0.17)


def test_several_confounds_with_redundant_levels_match_linear_regression():
    rng = np.random.default_rng(0)
    nuisance = np.column_stack([rng.normal(70, 8, 40), np.eye(3)[np.arange(40) % 3]])
    values = np.column_stack([rng.normal(size=40) + nuisance[:, 0], 2 * nuisance[:, 0]])
    block = Block(values, np.arange(2), nuisance=nuisance)
    adjusted = Adjustment().apply(Adjustment().fit(block), block).values
    residuals = values[:, 0] - LinearRegression().fit(nuisance, values[:, 0]).predict(nuisance)
    np.testing.assert_allclose(adjusted[:, 0], residuals + values[:, 0].mean())
    assert not adjusted[:, 1].any()
