"""The drivers of a score, and the flag for people unlike the training data."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurofuse.frozen.drivers import contributions
from neurofuse.frozen.typical import Typical
from neurofuse.search.nested import fit_model
from tests.studies import chains_of, method_of, simulate, splits_of

DRAWS = {
    "normal": lambda rng, shape: rng.normal(10, 1, shape),
    "skewed": lambda rng, shape: rng.lognormal(5, 0.5, shape),
    "near zero": lambda rng, shape: rng.normal(3.5, 1, shape),
    "one factor": lambda rng, shape: (
        20 + rng.normal(size=shape) + 2 * rng.normal(size=(shape[0], 1))
    ),
    "rare alleles": lambda rng, shape: rng.binomial(2, 0.03, shape).astype(float),
}


@pytest.mark.parametrize("name", ["lasso-svm", "ttest-rf", "none-knn"])
@pytest.mark.parametrize("sizes", [(15, 15), (12, 12, 12)])
def test_a_contribution_is_what_the_score_loses_at_the_training_mean(name, sizes):
    data = simulate(sizes=sizes, widths=(5, 4), planted=2, shift=2)
    split = splits_of(data, folds=3)[0]
    model = fit_model(method_of(name), chains_of(data), data, split)
    blocks = data.rows(split.test).blocks
    scores = model.score(blocks)
    targets, expected = scores.argmax(axis=0), []
    for modality, block in blocks.items():
        for column in range(len(block.features)):
            values = block.values.copy()
            values[:, column] = np.nan
            without = model.score(blocks | {modality: replace(block, values=values)})
            expected.append((scores - without)[targets, np.arange(len(targets))])
    found = contributions(model, model.steps.apply(blocks), targets)
    assert np.abs(found).max() > 0
    np.testing.assert_allclose(found, np.transpose(expected), atol=1e-9)


def flagged(training, new):
    typical = Typical.of(training, np.arange(len(training)))
    return np.array(typical.remarks(new, np.arange(new.shape[1]))) != ""


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("width", [3, 90])
def test_people_like_the_training_ones_are_seldom_flagged(draw, width):
    rng, shares = np.random.default_rng(0), []
    for _ in range(10):
        shares.append(flagged(DRAWS[draw](rng, (60, width)), DRAWS[draw](rng, (200, width))).mean())
    assert np.mean(shares) < 0.02


@pytest.mark.parametrize("draw", ["normal", "skewed", "one factor"])
@pytest.mark.parametrize("factor", [1000, 0.001])
def test_one_feature_in_a_wrong_unit_is_flagged(draw, factor):
    values = DRAWS[draw](np.random.default_rng(0), (160, 30))
    values[60:, 0] *= factor
    assert flagged(values[:60], values[60:]).all()


@given(st.integers(0, 1000), st.floats(0, 0.9))
def test_gaps_and_constants_do_no_harm_and_rows_are_judged_alone(seed, gaps):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(size=(30, 4)) * [1, -1, 0, 1]
    values[rng.random(values.shape) < gaps] = np.nan
    with np.errstate(all="raise", under="ignore"):
        together = flagged(values[:20], values[20:])
    assert together.tolist() == [flagged(values[:20], row[None]).item() for row in values[20:]]
