"""Age and site, once declared, fall to chance and not below it. A true effect survives."""

from dataclasses import replace

import numpy as np
import pytest

from neurofuse.config.study import Cohort, Study
from neurofuse.metrics import auc
from neurofuse.search.nested import fit_model, scale
from neurofuse.splits import Folds, nested_splits
from neurofuse.stages.task import load_chains
from tests.studies import dataset_of, method_of, splits_of

TABLE = {"participants": {"path": ""}, "modalities": {"m": {"kind": "table", "path": ""}}}
BOTH = {"confounds": ["age"], "harmonize": "combat"}


def chains_for(keys):
    return load_chains({"m": Cohort(**TABLE, **keys).steps("m")})


def study(seed, keys, age=0.0, site=0.0, disease=0.0, people=150, width=300):
    """Patients are ten years older, and 15%, 50% and 85% of the three sites."""
    rng, at = np.random.default_rng(seed), np.arange(people) % 3
    labels = (rng.random(people) < np.array([0.15, 0.5, 0.85])[at]).astype(int)
    ages = rng.normal(70, 8, (people, 1)) + 10 * labels[:, None]
    x = rng.normal(size=(people, width)) + site * rng.normal(size=(3, width))[at]
    x += age * ages / 10 * rng.normal(size=width)
    x[:, :30] += disease * labels[:, None]
    data = dataset_of({"m": x}, labels)
    data.blocks["m"] = replace(
        data.blocks["m"],
        nuisance=ages if "confounds" in keys else None,
        sites=at.astype(str) if "harmonize" in keys else None,
    )
    return data


def mean_auc(keys, **effects):
    found = []
    for data in (study(seed, keys, **effects) for seed in range(10)):
        for split in splits_of(data, folds=4, inner_folds=2):
            model = fit_model(method_of("none-svm"), chains_for(keys), data, split)
            test = data.rows(split.test)
            found.append(auc(test.targets[0], model.score(test.blocks)[0]))
    return np.mean(found)


@pytest.mark.parametrize(
    ("keys", "effects"),
    [
        ({"confounds": ["age"]}, {"age": 0.5}),
        ({"harmonize": "combat"}, {"site": 0.5}),
        (BOTH, {"age": 0.5, "site": 0.5}),
    ],
)
def test_a_declared_confound_falls_to_chance_and_a_true_effect_survives(keys, effects):
    assert mean_auc({}, **effects) > 0.75
    assert mean_auc(keys, **effects) == pytest.approx(0.5, abs=0.04)
    assert mean_auc(keys, **effects, disease=1) > 0.8


@pytest.mark.parametrize("keys", [{"confounds": ["age"]}, {"harmonize": "combat"}])
def test_auto_does_not_read_a_removed_confound_back_from_binary_noise(keys):
    task = {"tasks": {"t": {"positive": "A", "negative": "B"}}}
    cohort = Study(methods="auto", cohorts={"c": TABLE | task | keys}).cohorts["c"]
    methods, found = (cohort.analyses("t")["auto"].method, method_of("none-rf")), []
    for data in (study(seed, keys, width=30) for seed in range(4)):
        data.blocks["m"].values[:] = data.blocks["m"].values > 0.5
        for split in splits_of(data, folds=3, inner_folds=2):
            test = data.rows(split.test)
            models = (fit_model(method, chains_for(keys), data, split) for method in methods)
            found.append([auc(test.targets[0], model.score(test.blocks)[0]) for model in models])
    ours, forest = np.mean(found, axis=0)
    assert ours == pytest.approx(0.5, abs=0.07)
    assert forest > 0.7


@pytest.mark.parametrize("keys", [{"confounds": ["age"]}, BOTH])
def test_age_is_removed_from_a_held_out_site_that_is_older_than_any_in_training(keys):
    found = []
    for data in (study(seed, keys, age=0.5, people=300, width=30) for seed in range(6)):
        block, older = data.blocks["m"], np.arange(300) % 3 == 1
        slopes = np.polyfit(block.nuisance[:, 0], block.values, 1)[0]
        block.nuisance[older] += 40
        block.values[older] += 40 * slopes
        (split,) = nested_splits(data.labels, data.persons, Folds(), 0, np.array([older - 1]))
        model, test = (
            fit_model(method_of("none-svm"), chains_for(keys), data, split),
            data.rows(older),
        )
        found.append(auc(test.targets[0], model.score(test.blocks)[0]))
    assert np.mean(found) == pytest.approx(0.5, abs=0.08)


def test_combat_does_not_push_noise_below_chance():
    assert mean_auc({"harmonize": "combat"}) == pytest.approx(0.5, abs=0.04)


def test_fitting_on_controls_ignores_the_patients_values():
    keys = {"confounds": ["age"], "fit_confounds_on": "controls"}
    data = study(0, keys, age=0.5, disease=3, width=31)
    split, block = splits_of(data)[0], data.blocks["m"]
    slopes = scale(chains_for(keys), data, split)[0].states["m"][0]["slopes"]
    controls = split.train[data.labels[split.train] == 0]
    expected = np.polyfit(block.nuisance[controls, 0], block.values[controls], 1)[0]
    np.testing.assert_allclose(slopes[0], expected)


@pytest.mark.parametrize("fit_on", ["all", "controls"])
def test_a_test_row_changes_no_step_and_sites_end_centred(fit_on):
    keys = BOTH | {"fit_confounds_on": fit_on}
    data, wrecked = (study(0, keys, age=1, site=1, disease=1, width=31) for _ in range(2))
    split = splits_of(data)[0]
    victim, block = split.test[0], wrecked.blocks["m"]
    block.values[victim], block.nuisance[victim], block.sites[victim] = 1e9, 1e9, "9"
    wrecked.labels[victim] = 1 - wrecked.labels[victim]
    before, after = (scale(chains_for(keys), each, split) for each in (data, wrecked))
    np.testing.assert_equal([s.states for s in before], [s.states for s in after])
    scaled = before[0].apply(data.blocks, split.train)["m"]
    for site in "012":
        np.testing.assert_allclose(scaled.values[scaled.sites == site].mean(axis=0), 0, atol=1e-9)
