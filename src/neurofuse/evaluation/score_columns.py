"""The columns that hold a model's output, in predictions.tsv and in the table of `predict`."""

from collections.abc import Sequence

import numpy as np

from neurofuse.data import Array
from neurofuse.metrics import predicted_labels


def target_columns(figure: str, classes: Sequence[str]) -> list[str]:
    """Where each target's `score` or `probability` stands."""
    return [figure] if len(classes) == 2 else [f"{figure}_{name}" for name in classes]


def class_columns(classes: Sequence[str]) -> list[str]:
    """Those that a task of more than two classes adds."""
    columns = [*target_columns("score", classes), *target_columns("probability", classes)]
    return columns if len(classes) > 2 else []


def score_columns(classes: Sequence[str], scores: Array, probabilities: Array) -> dict[str, list]:
    """From figures by target and row. Of many targets, the predicted one's come first."""
    leading = scores.argmax(axis=0), np.arange(scores.shape[1])
    by_class = zip(class_columns(classes), [*scores, *probabilities], strict=False)
    return {
        "predicted": [classes[label] for label in predicted_labels(scores).tolist()],
        "score": scores[leading].tolist(),
        "probability": probabilities[leading].tolist(),
        **{column: figures.tolist() for column, figures in by_class},
    }
