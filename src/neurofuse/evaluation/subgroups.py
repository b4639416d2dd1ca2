"""A method's figures among the people of one site, sex or age."""

from collections.abc import Iterator, Mapping

import numpy as np

from neurofuse.data import Array
from neurofuse.evaluation.performance import with_intervals
from neurofuse.evaluation.scored import Figures, Scored
from neurofuse.io.artifacts import Record

_FEWEST_COMPARABLE = 0.5


def levels_of(values: Array) -> dict[str, Array]:
    """Which rows each level has. A measurement's levels are its thirds, with ties kept together."""
    if values.dtype.kind != "f":
        known = values != ""
        levels = {level: values == level for level in np.unique(values[known]).tolist()}
    elif (known := ~np.isnan(values)).any():
        cuts = np.quantile(values[known], [1 / 3, 2 / 3], method="inverted_cdf")
        thirds = [known & (cuts.searchsorted(values) == third) for third in range(3)]
        levels = {_span(values[rows]): rows for rows in thirds if rows.any()}
    else:
        levels = {}
    return levels if known.all() else levels | {"(missing)": ~known}


def _span(values: Array) -> str:
    return " to ".join(dict.fromkeys(f"{end:.10g}" for end in (values.min(), values.max())))


def subgroup_rows(scored: Scored, levels: Mapping[str, Array]) -> Iterator[Record]:
    for level, rows in levels.items():
        own = scored.rows(rows)
        counts = own.class_counts
        comparable = counts[counts.all(axis=1)].sum() / counts.sum()
        pooled = bool(counts.any(axis=0).all() and comparable < _FEWEST_COMPARABLE)
        by_class = [own.rows(own.labels == index).people for index in range(len(own.classes))]
        shared = {
            "level": level,
            "n": len(own.labels) / len(np.unique(scored.repeats)),
            "persons": own.people,
            "smallest_class": min(by_class),
            "basis": "pooled" if pooled else "weighted_folds" if len(counts) > 1 else "held_out",
        }
        figures = Figures(own, np.zeros(len(own.labels)), pooled)
        yield from (shared | row for row in with_intervals(figures.estimates))
