"""The workflow's multi-kernel SVM as a scikit-learn classifier."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import TypeAdapter
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from neurofuse.classification.mksvm import MultiKernelSvm
from neurofuse.data import Array, Dataset
from neurofuse.errors import listing
from neurofuse.estimators.parameters import constructor, default_point, seed_of, settings_at
from neurofuse.estimators.table import read_table
from neurofuse.metrics import Criterion, predicted_labels
from neurofuse.search.method import Method
from neurofuse.search.nested import fit_model
from neurofuse.selection.none import KeepAll
from neurofuse.settings import Point
from neurofuse.splits import Folds, Split, divide, people_per_class

_PARAMETERS = {
    **{name: v for name, v in default_point(MultiKernelSvm).items() if name != "class_weight"},
    "modalities": None,
    "beta": None,
    "balanced": True,
    "inner_folds": Folds().inner_folds,
    "criterion": Method.criterion,
    "random_state": 0,
}


class _GivenWeights(MultiKernelSvm):
    beta: list[float]

    def candidates(self, modalities: Sequence[str]) -> list[Point]:
        return [{**point, "beta": tuple(self.beta)} for point in self.points()]


class MultiKernelSVC(ClassifierMixin, BaseEstimator):
    """An SVM on a weighted sum of one kernel per modality. It does not scale the features.

    kernel, C, gamma, beta_step: as for `mksvm` in the config, with one value each.
    modalities: each column's modality. By default all are one.
    beta: each modality's kernel weight. By default they are searched on the training rows.
    balanced: whether the classes weigh the same.
    inner_folds, criterion, random_state: how the kernel weights are searched.

    After `fit`, `kernel_weights_`, `intercept_` and, if the score is linear, `coef_` have an
    entry per two-class problem.
    """

    __init__ = constructor(_PARAMETERS)

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows with one value in `groups` are visits of one person, and stay in one fold."""
        dataset, self._layout, self.classes_ = read_table(self, X, y, groups)
        machine = self._machine(list(dataset.blocks))
        criterion: Criterion = TypeAdapter(Criterion).validate_python(self.criterion)
        self._model = fit_model(
            Method([KeepAll()], [machine], criterion),
            dict.fromkeys(dataset.blocks, ()),
            dataset,
            self._split(dataset, searched=not isinstance(machine, _GivenWeights)),
        )
        members = [member for (member,) in self._model.members]
        self.kernel_weights_ = [member.fit.kernel_weights for member in members]
        self.intercept_ = np.array([m.fit.state["intercept"] * m.weight for m in members])
        self.converged_ = all(member.fit.converged for member in members)
        if not self.converged_:
            warnings.warn("MultiKernelSVC did not converge.", ConvergenceWarning, stacklevel=2)
        return self

    @property
    def coef_(self) -> Array:
        check_is_fitted(self, "intercept_")
        slopes = self._model.coefficients
        if np.isnan(slopes).any():
            raise AttributeError("coef_ exists only where every kernel in use is linear.")
        return self._layout.in_table_order(slopes)

    def decision_function(self, X: Any) -> Array:
        """Of two classes, a score that is positive for the second. Of more, a column for each."""
        scores = self._scores(X)
        return scores[0] if len(scores) == 1 else scores.T

    def predict(self, X: Any) -> Array:
        labels = predicted_labels(self._scores(X))
        return self.classes_[labels]

    def _scores(self, table: Any) -> Array:
        check_is_fitted(self, "intercept_")
        x = validate_data(self, table, dtype=np.float64, reset=False)
        return self._model.score(self._layout.blocks(x))

    def _machine(self, modalities: Sequence[str]) -> MultiKernelSvm:
        given = {**self.get_params(), "class_weight": "balanced" if self.balanced else "none"}
        if self.beta is None and len(modalities) > 1:
            return settings_at(MultiKernelSvm, given, modalities)
        mix = [1.0] if self.beta is None else _given_mix(self.beta, modalities)
        return settings_at(_GivenWeights, {**given, "beta": mix}, modalities)

    def _split(self, dataset: Dataset, searched: bool) -> Split:
        """All rows for training, with the inner splits on which kernel weights are chosen."""
        count = Folds(inner_folds=self.inner_folds).inner_folds
        everyone = np.arange(len(dataset.labels))
        whole = Split(everyone, everyone[:0], seed_of(self.random_state))
        if not searched:
            # A lone candidate needs no held-out rows, and the calibration is not used.
            return replace(whole, inner=(replace(whole, test=everyone),))
        sizes = people_per_class(dataset.labels, dataset.persons, len(dataset.classes))
        if (fewest := sizes.min()) < count:
            raise ValueError(
                f"a class has {fewest} people, too few to search the kernel weights over "
                f"{count} folds. Lower inner_folds, or give beta."
            )
        inner = divide(dataset.labels, dataset.persons, everyone, count, whole.seed)
        return replace(whole, inner=inner)


def _given_mix(beta: object, modalities: Sequence[str]) -> list[float]:
    if isinstance(beta, dict) and set(beta) == set(modalities):
        mix = [float(beta[modality]) for modality in modalities]
        if min(mix) >= 0 and 0 < sum(mix) < np.inf:
            return mix
    raise ValueError(
        f"beta must be a dict with a weight for each of {listing(modalities)}: "
        "none negative, and not all zero."
    )
