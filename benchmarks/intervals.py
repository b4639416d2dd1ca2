"""Do the 95% intervals hold the truth, and do the tests keep their level? Simulated studies.

The truth is what a study's own fold models would score on new people at the tested sites. For
linear models of Gaussian features that has a closed form. The tables are in docs/statistics.md.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from neurofuse.classification import CLASSIFIERS
from neurofuse.classification.base import Examples
from neurofuse.evaluation.comparisons import paired_difference
from neurofuse.evaluation.performance import Performance
from neurofuse.evaluation.permutations import p_value, permuted_labels
from neurofuse.evaluation.verdicts import beats_chance
from neurofuse.search.nested import fit_model
from neurofuse.splits import Folds, assign_folds, nested_splits
from tests.studies import chains_of, cross_validate, dataset_of, method_of, simulate

STUDIES, PERMUTATIONS = 200, 39
COLUMNS = {"a": slice(10), "b": slice(10, 20), "fused": slice(20), "covariates": slice(20, 22)}
EFFECT = np.r_[np.tile([0.55] * 4 + [0] * 6, 2), 0, 0]
SITE_SD, PERSON_SHARE = 0.3, 0.8
SVM = CLASSIFIERS["svm"]()


@dataclass(frozen=True)
class Design:
    folds: str
    sites: tuple[tuple[int, int], ...]
    """Each one's controls and patients."""
    most_visits: int = 1

    def test_rows(self, labels, persons, sites, seed):
        """By repeat and fold."""
        drawn = (assign_folds(labels, persons, 5, 10 * seed + repeat) for repeat in range(5))
        tested_by = {
            "drawn": lambda: [next(drawn), next(drawn)],
            "own": lambda: [np.where(folds == 0, 0, -1) for folds in drawn],
            "persons": lambda: [persons],
            "sites": lambda: [sites],
            "held out": lambda: [sites - 1],
        }[self.folds]()
        return {(r, k): by == k for r, by in enumerate(tested_by) for k in range(by.max() + 1)}


DESIGNS = {
    "5 folds twice, 30 + 30": Design("drawn", ((30, 30),)),
    "5 folds twice, 60 + 20, visits": Design("drawn", ((60, 20),), 4),
    "5 own 80/20 splits, 30 + 30": Design("own", ((30, 30),)),
    "leave one out, 15 + 15": Design("persons", ((15, 15),)),
    "leave one out, 15 + 15, visits": Design("persons", ((15, 15),), 4),
    "2 sites, 40 + 40": Design("sites", ((20, 20), (20, 20))),
    "3 unequal sites, 48 + 42, visits": Design("sites", ((30, 20), (12, 18), (6, 4)), 4),
    "4 sites, one of one class, 50 + 40": Design("sites", ((15, 15), (15, 10), (10, 15), (10, 0))),
    "held-out cohort of 20 + 20, visits": Design("held out", ((30, 30), (20, 20)), 4),
}


def draw(design, effect, seed):
    rng, counts = np.random.default_rng(seed), np.ravel(design.sites)
    cells = np.repeat(np.arange(len(counts)), counts)
    persons = np.repeat(
        np.arange(len(cells)), rng.integers(design.most_visits, size=len(cells)) + 1
    )
    sites, labels = np.divmod(cells[persons], 2)
    offsets = rng.normal(0, SITE_SD, (len(design.sites), len(effect)))
    x = offsets[sites] + np.outer(labels, effect)
    x += rng.normal(0, PERSON_SHARE**0.5, (len(cells), len(effect)))[persons]
    return x + rng.normal(0, (1 - PERSON_SHARE) ** 0.5, x.shape), labels, persons, sites, offsets


def svm(x, labels):
    centre = x.mean(axis=0)
    fit = SVM.fit(Examples({"x": x - centre}, 2.0 * labels - 1, labels, 0), {"C": 1.0})
    return fit.coefficients, fit.state["intercept"] - centre @ fit.coefficients


def nearest_mean(x, labels):
    low, high = ((labels == k) @ x / np.count_nonzero(labels == k) for k in (0, 1))
    return high - low, (low - high) @ (low + high) / 2


def validate(fit, x, labels, persons, tests):
    models = [fit(x[~rows], labels[~rows]) for rows in tests.values()]
    folds = {
        key: (labels[rows], (x[rows] @ w + b)[None])
        for (key, rows), (w, b) in zip(tests.items(), models, strict=True)
    }
    whose = np.concatenate([persons[rows] for rows in tests.values()])
    return Performance("01", folds, whose), models


def truths(models, tests, labels, offsets, effect):
    """`offsets` holds each row's site's."""
    rows = []
    for (w, b), own in zip(models, tests.values(), strict=True):
        size, y = max(np.linalg.norm(w), 1e-12), labels[own]
        right = ndtr((2 * y - 1) * (offsets[own] @ w + b + y * (effect @ w)) / size)
        rows.append([y, right, np.full(len(y), ndtr(effect @ w / size / 2**0.5))])
    y, right, auc = np.hstack(rows)
    recalls = {"specificity": right[y == 0].mean(), "sensitivity": right[y == 1].mean()}
    balanced = sum(recalls.values()) / 2
    return {"auc": auc.mean(), "accuracy": right.mean(), "balanced_accuracy": balanced, **recalls}


def outcomes(design, effect, seed):
    """What one study got right and wrong, by name."""
    x, labels, persons, sites, offsets = draw(design, effect, seed)
    tests, found, true = design.test_rows(labels, persons, sites, seed), {}, {}
    for name, own in COLUMNS.items():
        performance, models = validate(svm, x[:, own], labels, persons, tests)
        found[name] = performance.estimates
        true[name] = truths(models, tests, labels, offsets[sites][:, own], effect[own])
    for metric, estimate in found["fused"].items():
        low, high = estimate.interval()
        yield (
            ("covers" if metric == "auc" else "other", metric),
            low <= true["fused"][metric] <= high,
        )
    low, high = found["covariates"]["auc"].interval()
    yield ("covers", "covariates"), low <= 0.5 <= high
    yield ("rejects", "chance"), beats_chance(found["covariates"]["auc"])
    for metric in ("auc", "accuracy", "balanced_accuracy"):
        for other in ("a", "covariates"):
            row = paired_difference(found["fused"][metric], found[other][metric])
            difference = true["fused"][metric] - true[other][metric]
            missed = row["ci_low"] > difference or row["ci_high"] < difference
            yield ("difference", metric, other), not missed
            # Of unequal classes, guessing the larger more often does raise accuracy.
            if not effect.any() and metric != "accuracy":
                yield ("paired", metric, other), row["p"] < 0.05
    if effect.any():
        twins = paired_difference(found["a"]["auc"], found["b"]["auc"])
        yield ("rejects", "twins"), twins["p"] < 0.05
        yield ("rejects", "power"), beats_chance(found["fused"]["auc"])
    else:
        yield (
            ("rejects", "permuted"),
            permutation_p(design, x, labels, persons, sites, seed) <= 0.05,
        )


def permutation_p(design, x, labels, persons, sites, seed):
    def auc(y):
        tests = design.test_rows(y, persons, sites, seed)
        return validate(nearest_mean, x, y, persons, tests)[0].estimates["auc"].value

    names, seeds = sites.astype(str).tolist(), 100 * seed + np.arange(PERMUTATIONS)
    null = [auc(permuted_labels(labels, persons, names, own)) for own in seeds]
    return p_value(auc(labels), np.array(null))


def shares(design, effect, first_seed):
    seen = defaultdict(list)
    for seed in range(first_seed, first_seed + STUDIES):
        for key, outcome in outcomes(design, effect, seed):
            seen[key].append(outcome)
    return {key: np.mean(values) for key, values in seen.items()}


def row_of(design):
    both = null, real = shares(design, 0 * EFFECT, 0), shares(design, EFFECT, STUDIES)

    def worst(pick, kind):
        return pick(share for own in both for key, share in own.items() if key[0] == kind)

    cells = [
        *(worst(min, kind) for kind in ("covers", "other", "difference")),
        worst(max, "paired"),
        max(own["rejects", "chance"] for own in both),
        null["rejects", "permuted"],
        real["rejects", "twins"],
        real["rejects", "power"],
    ]
    return [f"{100 * cell:.1f}" for cell in cells]


def nested_coverage(shift):
    """The whole search and its calibration, against what its models score on 4,000 new people."""
    new, held = simulate(10**6, (2000, 2000), (15, 15), 4, shift), defaultdict(list)
    for seed in range(STUDIES):
        study = simulate(seed, (30, 30), (15, 15), 4, shift)
        performance, models = cross_validate(method_of("lasso-svm"), study)
        tested = zip(models, performance.folds.values(), strict=True)
        own = np.hstack([model.probability(scores) for model, (_, scores) in tested])
        scores = [model.score(new.blocks) for model in models]
        true = Performance(
            new.classes,
            {(1, k): (new.labels, each) for k, each in enumerate(scores)},
            probabilities=np.hstack(
                [m.probability(s) for m, s in zip(models, scores, strict=True)]
            ).T,
        )
        for metric, estimate in replace(performance, probabilities=own.T).estimates.items():
            low, high = estimate.interval()
            held[metric].append(low <= true.estimates[metric].value <= high)
    return ", ".join(f"{metric} {np.mean(values):.1%}" for metric, values in held.items())


def pooled_bias(width, binary):
    """The whole search of `none-svm` on noise, leaving one of 15 + 15 out."""
    aucs = []
    for seed in range(STUDIES // 4):
        x = np.random.default_rng(seed).normal(size=(30, width))
        study, folds = dataset_of({"x": np.sign(x) if binary else x}, np.arange(30) % 2), {}
        given = study.persons[None]
        for split in nested_splits(study.labels, study.persons, Folds(inner_folds=2), seed, given):
            model = fit_model(method_of("none-svm"), chains_of(study), study, split)
            test = study.rows(split.test)
            folds[1, split.fold] = test.labels, model.score(test.blocks)
        aucs.append(Performance(study.classes, folds).estimates["auc"])
    held = np.mean([low <= 0.5 <= high for low, high in (auc.interval() for auc in aucs)])
    values = [auc.value for auc in aucs]
    return f"mean AUC {np.mean(values):.2f}, least {min(values):.2f}, {held:.0%} hold 0.5"


def main():
    print("| Design | AUC | Others | Differences | Paired | Chance | Permuted | Twins | Power |")
    for name, design in DESIGNS.items():
        print("|", " | ".join([name, *row_of(design)]), "|", flush=True)
    for shift in 0, 0.6:
        print(f"Nested lasso-svm, shift {shift}: {nested_coverage(shift)}", flush=True)
    for width, binary in (100, False), (2, False), (1, True):
        print(f"Leave one out, {width} columns, {binary=}: {pooled_bias(width, binary)}")


if __name__ == "__main__":
    main()
