import numpy as np
import pytest

from benchmarks import auto as benchmark
from neurofuse.config.methods import MethodEntry, analyses_of
from neurofuse.errors import UserError
from neurofuse.search.account import account_of, mostly_kept
from neurofuse.search.averaging import prior_shares, vote_shares
from neurofuse.search.nested import fit, fit_model, scale, select
from tests.studies import (
    chains_of,
    dataset_of,
    held_out_study,
    mean_auc,
    method_of,
    simulate,
    splits_of,
)


def account(data, **grids):
    method, split = method_of("auto", **grids), splits_of(data)[0]
    steps = scale(chains_of(data), data, split)
    selection = select(method.selectors, False, data, split, steps)
    model, (choice,) = fit(method, data, split, steps, selection)
    training = model.steps.apply(data.blocks, split.train)
    return model, account_of(method, model.members[0], choice, training)


def test_equals_share_the_vote_by_their_priors_and_a_laggard_has_none():
    rng, y = np.random.default_rng(0), np.resize([1.0, -1], 200)
    good, noise = rng.normal(y), rng.normal(size=200)
    shares = vote_shares(y, np.array([good, good, noise]), np.array([1.0, 3, 10]))
    np.testing.assert_allclose(shares, [0.25, 0.75, 0])


def test_equal_kernel_weights_start_with_half_of_their_classifiers_vote():
    points = method_of("auto", mksvm={"C": 1}).classifiers[1].candidates("abcd")
    np.testing.assert_allclose(prior_shares(points), [0.5, *[0.125] * 4])


def test_three_columns_are_found_beside_two_thousand_and_the_tables_say_so():
    matrices, labels = benchmark.simulated([3, 2000], 3, 1, seed=0)
    matrices["m0"][:, 1] *= -1
    data = dataset_of(matrices, labels, shared_names=False)
    assert mean_auc(method_of("auto"), data) > mean_auc(method_of("none-logistic"), data) + 0.15
    _, told = account(data)
    assert told["parameters"]["beta_m0"] > 0.7
    assert told["parameters"]["beta_m0"] + told["parameters"]["beta_m1"] == pytest.approx(1)
    assert mostly_kept(told["kept"])[:3].all()
    assert mostly_kept(told["kept"]).sum() < 50
    assert np.sign(told["weights"][:3]).tolist() == [1, -1, 1]
    assert np.abs(told["weights"][:3]).min() > np.abs(told["weights"][3:]).max()


def test_a_boundary_that_no_line_follows_goes_to_the_nonlinear_members():
    x = np.random.default_rng(0).normal(size=(150, 3))
    data = dataset_of({"m": x}, (x[:, 0] * x[:, 1] > 0).astype(int))
    assert mean_auc(method_of("auto"), data) > 0.9
    model, told = account(data)
    assert told["parameters"]["share_mksvm_rbf"] + told["parameters"]["share_rf"] > 0.99
    assert np.isnan(model.coefficients).any()
    assert np.isfinite(told["weights"]).all()


def test_a_middle_class_that_no_score_singles_out_does_not_blur_the_predictions():
    right = []
    for seed in range(4):
        data, split = held_out_study(seed, (40, 40, 40), (40, 40), shift=0)
        for block in data.blocks.values():
            block.values[:, :6] += 0.5 * data.labels[:, None]
        model = fit_model(method_of("auto"), chains_of(data), data, split)
        test = data.rows(split.test)
        right.append(model.score(test.blocks).argmax(axis=0) == test.labels)
    # The true model is right 74% of the time.
    assert np.mean(right) > 0.62


def test_with_the_linear_kernel_alone_it_holds_no_rows():
    data = simulate()
    assert account(data)[0].holds_rows
    assert not account(data, mksvm={"kernel": "linear"})[0].holds_rows


def test_constant_features_give_one_score_and_the_prevalence():
    data = dataset_of({"m": np.ones((40, 2))}, (np.arange(40) < 10).astype(int))
    model, _ = account(data)
    scores = model.score(data.blocks)
    assert np.ptp(scores) == 0
    np.testing.assert_allclose(model.probability(scores), 0.25, atol=0.03)


def test_a_c_grid_reaches_its_classifiers_and_not_its_selectors():
    entry = MethodEntry(method="auto", name="mine", subsets=["each"])
    plain, changed = (
        analyses_of(entry, ["a", "b"], grids, "correlation") for grids in ({}, {"mksvm": {"C": 7}})
    )
    assert [analysis.name for analysis in plain] == ["mine", "mine@a", "mine@b"]
    assert plain[0].method.selectors == changed[0].method.selectors
    assert [classifier.C for classifier in changed[0].method.classifiers[1:3]] == [(7,), (7,)]


@pytest.mark.parametrize("asked", [{"optimistic": True}, {"surfaces": ["C"]}, {"similarity": True}])
def test_it_refuses_what_needs_one_grid_or_graph(asked):
    with pytest.raises(UserError, match="Remove"):
        analyses_of(MethodEntry(method="auto", **asked), ["a"], {}, "correlation")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["csf, one table", "csf, markers and assays"])
def test_on_real_fluid_markers_it_keeps_up_with_the_best_peer(name, real_data):
    assert benchmark.auto_auc(*benchmark.study(name)) > max(benchmark.peers(name)) - 0.01
