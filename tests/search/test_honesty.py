"""Rules that every selector and classifier obeys. A newly registered one is tested here too."""

from dataclasses import replace

import numpy as np
import pytest

from neurofuse.search.nested import fit_model
from neurofuse.transforms.adjustment import Adjustment
from tests.studies import (
    EVERY_METHOD,
    chains_of,
    dataset_of,
    mean_auc,
    method_of,
    simulate,
    splits_of,
)


@pytest.mark.parametrize("name", EVERY_METHOD)
def test_wrecking_one_test_row_changes_no_other_score_in_its_fold(name):
    data = simulate(widths=(12, 12, 3))
    data.blocks["m0"].values[::7, 1] = np.nan
    split = splits_of(data)[0]
    victim = split.test[0]
    matrices = {modality: block.values.copy() for modality, block in data.blocks.items()}
    matrices["m0"][victim], matrices["m1"][victim], matrices["m2"][victim] = 1e9, np.nan, -1e9
    labels = data.labels.copy()
    labels[victim] = 1 - labels[victim]
    wrecked = replace(dataset_of(matrices, data.labels), labels=labels)
    ages = np.random.default_rng(0).normal(70, 5, (2, 60, 1))
    ages[1] = np.where(np.arange(60)[:, None] == victim, 1e9, ages[0])
    for each, own in zip((data, wrecked), ages, strict=True):
        each.blocks["m0"] = replace(each.blocks["m0"], nuisance=own)
    chains = chains_of(data) | {"m0": [Adjustment(), *chains_of(data)["m0"]]}
    before, after = (
        fit_model(method_of(name), chains, d, split).score(d.rows(split.test).blocks)[0]
        for d in (data, wrecked)
    )
    np.testing.assert_array_equal(before[1:], after[1:])
    assert np.ptp(before) > 0
    assert np.isfinite(after).all()


@pytest.mark.parametrize("name", EVERY_METHOD)
def test_sixty_people_with_two_thousand_noise_features_score_at_chance(name):
    # Selecting before splitting scores above 0.95 here. The mean's standard error is 0.05.
    noise = (simulate(seed, widths=(1000, 1000), planted=0) for seed in range(4))
    aucs = [mean_auc(method_of(name), data, folds=3, inner_folds=2) for data in noise]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.13)
