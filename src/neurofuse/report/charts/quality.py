"""A modality's quality figures by label, with those who stand out named."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from neurofuse.data import Array
from neurofuse.evaluation.outliers import robust_z
from neurofuse.io.artifacts import Record
from neurofuse.report.charts.style import (
    BLUE,
    GREY,
    RED,
    TWO_COLUMNS_MM,
    Chart,
    label_shared_rows,
    panels,
    rows_for,
    short,
)

_OUTLYING_Z = 4
_MOST_NAMED = 3
_MOST_DOTS = 300
_MOST_LABELS = 6
_ACROSS = 3
_UNITS = {"_ml": "mL", "_mm": "mm", "_fd": "mm", "_cbf": "mL/100 g/min", "_s": "s"}


def quality_chart(
    modality: str, figures: Mapping[str, Array], rows: Sequence[Record], names_people: bool
) -> Chart:
    """`rows` holds each one's `participant_id` and `label`."""
    labels = np.array([row["label"] or "no label" for row in rows])
    if len(set(labels)) > _MOST_LABELS:
        labels = np.full(len(rows), "everyone")
    groups, group_of = np.unique(labels, return_inverse=True)
    heights = group_of + np.random.default_rng(0).uniform(-0.22, 0.22, len(rows))

    def draw(figure: Figure) -> None:
        grid = panels(figure, len(figures), _ACROSS)
        for axes, (name, values) in zip(grid, figures.items(), strict=True):
            unit = next((unit for end, unit in _UNITS.items() if name.endswith(end)), "")
            axes.set_title(name + f" ({unit})" * bool(unit))
            axes.xaxis.set_major_locator(MaxNLocator(4))
            _spread(axes, values, group_of, heights)
            far = outliers(values)
            axes.plot(values[far[:_MOST_DOTS]], heights[far[:_MOST_DOTS]], "D", color=RED, ms=2.4)
            for place, row in enumerate(far[:_MOST_NAMED] if names_people else ()):
                right = values[row] > np.mean(axes.get_xlim())
                axes.annotate(
                    short(rows[row]["participant_id"], 20),
                    (values[row], heights[row]),
                    (values[row], 1 - 0.36 * (place + 0.5) / _MOST_NAMED),
                    textcoords=("data", "axes fraction"),
                    ha="right" if right else "left",
                    va="center",
                    size=5.5,
                    arrowprops={
                        "arrowstyle": "-",
                        "linewidth": 0.3,
                        "color": GREY,
                        "shrinkA": 0,
                        "patchA": None,
                        "relpos": (int(right), 0),
                    },
                )
        label_shared_rows(grid, groups.tolist(), 14)
        if names_people and any(len(outliers(values)) for values in figures.values()):
            for axes in grid:
                axes.set_ylim(top=-0.4 - 0.56 * len(groups))

    table = [
        {"label": label} | {name: own[k] for name, own in figures.items()}
        for k, label in enumerate(labels.tolist())
    ]
    if names_people:
        table = [
            {"participant_id": r["participant_id"]} | t for r, t in zip(rows, table, strict=True)
        ]
    else:  # The order would give the ids away.
        table.sort(key=str)
    caption = (
        f"Quality figures of {modality}. Diamonds lie over {_OUTLYING_Z} robust SDs from the median"
        + f", and the farthest {_MOST_NAMED} are named" * names_people
        + ". A figure that differs by label can pass for disease."
    )
    size = TWO_COLUMNS_MM, (16 + 5 * len(groups)) * rows_for(len(figures), _ACROSS)
    return Chart((f"quality_{modality}",), caption, table, size, draw)


def outliers(values: Array) -> Array:
    """Their rows, the farthest first."""
    z = np.abs(robust_z(values[:, None])[:, 0])
    return np.argsort(-z, kind="stable")[: np.count_nonzero(z > _OUTLYING_Z)]


def _spread(axes: Axes, values: Array, group_of: Array, heights: Array) -> None:
    if len(values) <= _MOST_DOTS:
        axes.plot(values, heights, "o", color=BLUE, alpha=0.5, ms=2.2, markeredgewidth=0)
        return
    known = [values[(group_of == k) & ~np.isnan(values)] for k in range(group_of.max() + 1)]
    looks = {f"{part}props": {"color": BLUE} for part in ("box", "whisker", "median", "cap")}
    axes.boxplot(
        known,
        positions=range(len(known)),
        orientation="horizontal",
        widths=0.5,
        whis=(0, 100),
        manage_ticks=False,
        **looks,  # type: ignore[arg-type]
    )
