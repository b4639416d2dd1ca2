"""Small simulated Datasets, and cross-validation in memory."""

from importlib.util import find_spec

import numpy as np
import pytest

from neurofuse.classification import CLASSIFIERS
from neurofuse.config.methods import MethodEntry
from neurofuse.data import Block, Dataset, target_classes
from neurofuse.evaluation.performance import Performance
from neurofuse.metrics import auc, predicted_labels
from neurofuse.search.method import Method
from neurofuse.search.nested import fit_model
from neurofuse.selection import SELECTORS
from neurofuse.selection.base import Training
from neurofuse.splits import Folds, Split, nested_splits, with_inner
from neurofuse.transforms.scaling import Scaling

# Through the registries, so that a new selector or classifier is tested without an edit here.
_NEEDS_TORCH = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="no PyTorch")]
EVERY_METHOD = ["auto", *(f"{selector}-mksvm" for selector in SELECTORS)] + [
    pytest.param(f"lasso-{name}", marks=_NEEDS_TORCH if name == "hdnn" else ())
    for name in CLASSIFIERS
    if name != "mksvm"
]


def dataset_of(matrices, labels, persons=None, shared_names=True):
    blocks = {
        name: Block(x, np.array([f"{'r' if shared_names else name}{j}" for j in range(x.shape[1])]))
        for name, x in matrices.items()
    }
    rows = np.arange(len(labels))
    classes = tuple(f"class{index}" for index in np.unique(labels))
    ids = np.array([f"p{row:04}" for row in rows])
    return Dataset(ids, rows if persons is None else persons, labels, classes, blocks)


def simulate(seed=0, sizes=(30, 30), widths=(20, 20), planted=4, shift=1.0):
    """Unit noise, with `planted` regions of its own shifted in each class but the first."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    matrices = {f"m{m}": rng.normal(size=(len(labels), width)) for m, width in enumerate(widths)}
    for x in matrices.values():
        for label in range(1, len(sizes)):
            x[labels == label, (label - 1) * planted : label * planted] += shift
    return dataset_of(matrices, labels)


def training_of(dataset, separate=True, seed=0):
    blocks = {name: Scaling().apply(Scaling().fit(b), b) for name, b in dataset.blocks.items()}
    return Training(blocks, dataset.targets, dataset.persons, seed, separate)


def method_of(name, criterion=Method.criterion, operating_point=None, **grids):
    return Method(*MethodEntry(method=name).plugins(grids), criterion, operating_point)


def chains_of(dataset):
    return {name: [Scaling()] for name in dataset.blocks}


def splits_of(dataset, folds=5, repeats=1, inner_folds=3, seed=0):
    settings = Folds(folds=folds, repeats=repeats, inner_folds=inner_folds)
    return nested_splits(dataset.labels, dataset.persons, settings, seed)


def held_out_study(seed, sizes, widths, shift, planted=4, more=10):
    """A Dataset, and a Split that trains on these class sizes and tests `more` times as many."""
    data = simulate(seed, np.multiply(sizes, more + 1), widths, planted, shift)
    by_class = [np.flatnonzero(data.labels == k)[:size] for k, size in enumerate(sizes)]
    train = np.sort(np.concatenate(by_class))
    test = np.setdiff1d(np.arange(len(data.ids)), train)
    return data, with_inner(Split(train, test, seed), data.labels, data.persons, 5)


def cross_validate(method, dataset, **folds):
    """The Performance, and each outer fold's Model."""
    models, scored = [], {}
    for split in splits_of(dataset, **folds):
        models.append(fit_model(method, chains_of(dataset), dataset, split))
        test = dataset.rows(split.test)
        scored[split.repeat, split.fold] = test.labels, models[-1].score(test.blocks)
    return Performance(dataset.classes, scored), models


def mean_auc(method, dataset, **folds):
    return cross_validate(method, dataset, **folds)[0].per_fold["auc"].mean()


def fold_metrics(labels, scores, classes):
    """One test fold's figures, the plain way, from scores by target (first) and row (last)."""
    right = predicted_labels(scores) == labels
    recalls = [right[..., labels == index].mean(axis=-1) for index in range(len(classes))]
    aucs = [
        auc(np.where(labels == index, 1, -1), row)
        for index, row in zip(target_classes(len(classes)), scores, strict=True)
    ]
    if len(classes) == 2:
        per_class = {"sensitivity": recalls[1], "specificity": recalls[0]}
    else:
        per_class = {f"sensitivity_{c}": r for c, r in zip(classes, recalls, strict=True)}
    return {
        "accuracy": right.mean(axis=-1),
        "balanced_accuracy": np.mean(recalls, axis=0),
        **per_class,
        "auc": np.mean(aucs, axis=0),
    }
