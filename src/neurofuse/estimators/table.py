"""From the arguments of `fit` to the workflow's Dataset."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from neurofuse.data import Array, Dataset
from neurofuse.estimators.columns import ByColumn, Layout


def read_table(
    estimator: BaseEstimator,
    table: Any,
    y: ArrayLike,
    groups: ArrayLike | None,
    regions: ByColumn | None = None,
) -> tuple[Dataset, Layout, Array]:
    """The checked rows, their layout and the sorted classes. The estimator notes the columns."""
    x, y = validate_data(estimator, table, y, dtype=np.float64, ensure_min_samples=2)
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("y holds 1 class, but two or more are needed.")
    rows = np.arange(len(x))
    persons = rows if groups is None else column_or_1d(groups)
    check_consistent_length(rows, persons)
    columns = list(getattr(table, "columns", range(x.shape[1])))
    layout = Layout.of(columns, estimator.modalities, regions)
    dataset = Dataset(rows, persons, labels, tuple(map(str, classes)), layout.blocks(x))
    return dataset, layout, classes
