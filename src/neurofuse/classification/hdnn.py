"""A convolutional and recurrent network: regions are its sequence, and modalities its channels."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import model_validator

from neurofuse.classification.base import Classifier, Examples, Fit, Matrices, concatenated
from neurofuse.data import Array
from neurofuse.errors import UserError
from neurofuse.settings import Axis, Count, Point, Positive
from neurofuse.splits import assign_folds, derive_seed

_STOPPING_FOLDS = 5


class Hdnn(Classifier):
    """The score is the log odds."""

    seconds_per_fit: ClassVar[float] = 0.5

    learning_rate: Axis[Positive] = (1e-3,)
    """Adam's step size."""
    epochs: Count = 300
    """The most to train for. A fit that reaches it is reported as not converged."""
    patience: Count = 30
    """Training stops after this many epochs without a gain on the held-out people."""

    @model_validator(mode="after")
    def _needs_torch(self) -> Self:
        if find_spec("torch") is None:
            raise UserError('hdnn needs PyTorch. Run `pip install ".[hdnn]"` in the checkout.')
        return self

    def fit(self, examples: Examples, point: Point) -> Fit:
        from neurofuse.classification.hdnn_network import Rows, Schedule, train

        layout, y = layout_of(examples), examples.y
        everyone = sequences(layout, examples.x)
        learning, watched = (
            Rows.of(everyone[rows], y[rows], self.row_weights(y[rows]))
            for rows in stopping_split(examples)
        )
        schedule = Schedule(point["learning_rate"], self.epochs, self.patience)
        parameters, stopped = train(learning, watched, schedule, examples.seed)
        return Fit({"layout": layout, "parameters": parameters}, converged=stopped)

    def holds_rows(self, fit: Fit) -> bool:
        return False

    def score(self, fit: Fit, x: Matrices) -> Array:
        from neurofuse.classification.hdnn_network import log_odds

        return log_odds(fit.state["parameters"], sequences(fit.state["layout"], x))


def layout_of(examples: Examples) -> dict[str, Any]:
    """Each column's place in the sequence. Only columns of one name share a place."""
    seen: dict[object, int] = {}
    places = {}
    for modality, x in examples.x.items():
        names = examples.features.get(modality, [(modality, j) for j in range(x.shape[1])])
        if len(names):
            places[modality] = np.array([seen.setdefault(name, len(seen)) for name in names])
    # Some selectors pass on features times small weights.
    size = float(np.sqrt(np.mean(concatenated(examples.x) ** 2))) or 1.0
    return {"places": places, "length": len(seen), "size": size}


def sequences(layout: Mapping[str, Any], x: Matrices) -> Array:
    """Rows by modalities by regions. A region that a modality lacks is zero there."""
    channels = []
    for modality, places in layout["places"].items():
        channels.append(np.zeros((len(x[modality]), layout["length"])))
        channels[-1][:, places] = x[modality] / layout["size"]
    return np.stack(channels, axis=1)


def stopping_split(examples: Examples) -> tuple[Array, Array]:
    """The rows to learn from and those to stop by: all rows twice, if a class is too small."""
    labels, seed = (examples.y > 0).astype(int), derive_seed(examples.seed, "stopping")
    held_out = assign_folds(labels, examples.persons, _STOPPING_FOLDS, seed) == 0
    if len(set(labels[held_out])) == len(set(labels[~held_out])) == 2:
        return np.flatnonzero(~held_out), np.flatnonzero(held_out)
    return np.arange(len(labels)), np.arange(len(labels))
