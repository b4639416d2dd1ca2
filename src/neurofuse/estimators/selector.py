"""A selector of the workflow as a scikit-learn transformer."""

import sys
import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from neurofuse.data import Array
from neurofuse.estimators.parameters import constructor, default_point, seed_of, settings_at
from neurofuse.estimators.table import read_table
from neurofuse.selection.base import Selector, Training
from neurofuse.transforms.scaling import Scaling

_SHARED_PARAMETERS = {
    "modalities": None,
    "regions": None,
    "standardize": True,
    "separate": True,
    "random_state": 0,
}


class SelectorEstimator(SelectorMixin, BaseEstimator):
    """The parameters are the selector's config keys, with one value each, and these:

    modalities: each column's modality. By default all are one.
    regions: each column's region. A column that is not listed is a region of its own.
    standardize: whether to select on z-scores. `transform` never standardizes.
    separate: whether the classifier that follows keeps the modalities apart.
    random_state: the seed of a selector that draws random numbers.

    After `fit`, `weights_` and `objective_` have an entry per two-class problem.
    `multipliers_` is what `transform` multiplies each column by, where zero drops it.
    """

    plugin: ClassVar[type[Selector]]

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows with one value in `groups` are visits of one person."""
        dataset, layout, self.classes_ = read_table(self, X, y, groups, self.regions)
        blocks = {name: block for name, block in dataset.blocks.items() if len(block.features)}
        if self.standardize:
            blocks = {name: Scaling().apply(Scaling().fit(b), b) for name, b in blocks.items()}
        selector = settings_at(self.plugin, self.get_params(), list(blocks))
        seed = seed_of(self.random_state)
        training = Training(blocks, dataset.targets, dataset.persons, seed, self.separate)
        selections = [selection for (selection,) in selector.select(training)]

        self.weights_ = layout.in_table_order(np.array([s.weights for s in selections]))
        largest = np.max([s.multipliers for s in selections], axis=0)
        self.multipliers_ = layout.in_table_order(largest.astype(float))
        self.objective_ = [s.objective for s in selections]
        self.converged_ = all(s.converged for s in selections)
        name = type(self).__name__
        if not self.converged_:
            warnings.warn(f"{name} did not converge.", ConvergenceWarning, stacklevel=2)
        if any(s.fell_back for s in selections):
            warnings.warn(f"No feature passed {name}, so it kept the top-ranked one.", stacklevel=2)
        return self

    def transform(self, X: Any) -> Array:
        """The kept columns, in their order, times their multipliers."""
        kept = self.get_support()
        x = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        return x[:, kept] * self.multipliers_[kept].astype(x.dtype)

    def inverse_transform(self, X: Any) -> Array:
        """The columns as they were, with zeros in place of those dropped."""
        return super().inverse_transform(X) / np.where(self.get_support(), self.multipliers_, 1)

    def _get_support_mask(self) -> Array:
        check_is_fitted(self, "multipliers_")
        return self.multipliers_ != 0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def selector_estimator(plugin: type[Selector], module: str) -> type[SelectorEstimator]:
    """The estimator class of a selector. Pickle will look for it in `module`."""
    members = {
        "plugin": plugin,
        "__init__": constructor(dict(**default_point(plugin), **_SHARED_PARAMETERS)),
        "__module__": module,
        "__doc__": f"{sys.modules[plugin.__module__].__doc__}\n\n{SelectorEstimator.__doc__}",
    }
    return type(f"{plugin.__name__}Selector", (SelectorEstimator,), members)
