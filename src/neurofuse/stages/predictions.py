"""A task's predictions.tsv and people.tsv, as the statistics need them."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from pathlib import Path

import numpy as np

from neurofuse.data import Array
from neurofuse.evaluation.performance import Performance
from neurofuse.evaluation.score_columns import target_columns
from neurofuse.io.artifacts import Record, grouped, read_records


def read_predictions(path: Path) -> list[Record]:
    """In an order that all of a task's methods share."""
    rows = read_records(path, ["repeat", "fold"])
    return sorted(rows, key=itemgetter("repeat", "fold", "participant_id"))


def performance_of(
    predictions: Sequence[Record],
    fits: Sequence[Record],
    classes: Sequence[str],
    people: Mapping[str, Record],
) -> Performance:
    def per_target(rows: Sequence[Record], figure: str) -> Array:
        return np.array([[float(row[c]) for row in rows] for c in target_columns(figure, classes)])

    def labels(rows: Sequence[Record]) -> Array:
        return np.array([classes.index(row["class"]) for row in rows])

    folds = {
        (int(repeat), int(fold)): (labels(rows), per_target(rows, "score"))
        for (repeat, fold), rows in grouped(predictions, "repeat", "fold").items()
    }
    persons = [people[row["participant_id"]]["person"] for row in predictions]
    return Performance(
        classes,
        folds,
        np.unique(persons, return_inverse=True)[1],
        per_target(predictions, "probability").T,
        {(int(fit["repeat"]), int(fit["fold"])): float(fit["threshold"]) for fit in fits},
    )


def unseen_sites(predictions: Sequence[Record], people: Mapping[str, Record]) -> list[str]:
    """Those that lie wholly within some test fold."""
    everyone, unseen = grouped(people.values(), "site"), set()
    for rows in grouped(predictions, "repeat", "fold").values():
        tested = grouped((people[row["participant_id"]] for row in rows), "site")
        unseen |= {site for site, own in tested.items() if len(own) == len(everyone[site])}
    return sorted(unseen - {""})
