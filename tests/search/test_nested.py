from itertools import product

import numpy as np
import pytest
from scipy.stats import ttest_ind
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from neurofuse.search.nested import fit, fit_model, scale, select
from tests.studies import chains_of, dataset_of, mean_auc, method_of, simulate, splits_of


def plain_scores(data, split, p, beta, cost):
    """One candidate, written the obvious way."""
    y, parts = data.labels[split.train], []
    for block, weight in zip(data.blocks.values(), (beta, 1 - beta), strict=True):
        x = StandardScaler().fit(block.values[split.train]).transform(block.values)
        x = x[:, ttest_ind(x[split.train][y == 1], x[split.train][y == 0]).pvalue < p]
        parts.append(x * np.sqrt(weight / x.shape[1]))
    x = np.hstack(parts)
    svc = SVC(kernel="linear", C=cost, class_weight="balanced", tol=1e-8).fit(x[split.train], y)
    return svc.decision_function(x[split.test])


def plain_correlation(labels, scores):
    patients, controls = scores[labels == 1], scores[labels == 0]
    size = np.sqrt((np.mean(patients**2) + np.mean(controls**2)) / 2)
    return (patients.mean() - controls.mean()) / 2 / size


@pytest.mark.parametrize(
    ("criterion", "oracle"), [("correlation", plain_correlation), ("auc", roc_auc_score)]
)
def test_the_search_picks_what_a_plain_loop_picks(criterion, oracle):
    data = simulate(sizes=(50, 34), shift=0.9)
    grids = {"ttest": {"p": [0.1, 0.5]}, "mksvm": {"C": [1, 10], "beta_step": 0.25}}
    method = method_of("ttest-mksvm", criterion, **grids)
    for split in splits_of(data, folds=3):
        merit = {
            point: np.mean(
                [oracle(data.labels[s.test], plain_scores(data, s, *point)) for s in split.inner]
            )
            for point in product([0.1, 0.5], [0, 0.25, 0.5, 0.75, 1], [1, 10])
        }
        steps = scale(chains_of(data), data, split)
        selection = select(method.selectors, True, data, split, steps)
        model, (choice,) = fit(method, data, split, steps, selection)
        (pick,) = choice.picks
        p = method.selector_points[pick.selector_index]["p"]
        chosen = p, pick.point["beta"][0], pick.point["C"]
        assert merit[chosen] == pytest.approx(max(merit.values()), abs=1e-3)
        scores = model.score(data.rows(split.test).blocks)[0]
        np.testing.assert_allclose(scores, plain_scores(data, split, *chosen), atol=1e-3)


def test_kernel_weights_climb_to_the_two_informative_modalities_of_six():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    matrices = {f"m{m}": rng.normal(size=(200, 60)) for m in range(6)}
    for modality in "m1", "m4":
        matrices[modality][labels == 1] += 0.35
    data = dataset_of(matrices, labels)
    model = fit_model(method_of("none-mksvm"), chains_of(data), data, splits_of(data)[0])
    weights = model.members[0][0].fit.kernel_weights
    assert min(weights["m1"], weights["m4"]) > 0.25
    assert weights["m1"] + weights["m4"] > 0.7


def test_near_identical_visits_with_random_labels_score_at_chance_only_if_grouped():
    rng, persons = np.random.default_rng(0), np.repeat(np.arange(100), 2)
    x = rng.normal(size=(100, 300))[persons] + rng.normal(0, 0.01, (200, 300))
    labels, method = persons % 2, method_of("none-svm")
    assert mean_auc(method, dataset_of({"m": x}, labels, persons)) == pytest.approx(0.5, abs=0.15)
    assert mean_auc(method, dataset_of({"m": x}, labels)) > 0.9
