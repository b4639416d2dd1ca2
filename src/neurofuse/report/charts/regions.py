"""Which features a method used, and how they differ between the classes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from neurofuse.io.artifacts import Record, grouped
from neurofuse.report.charts.style import (
    BLUE,
    COLOURS,
    GREY,
    RED,
    TWO_COLUMNS_MM,
    Chart,
    column,
    label_rows,
    label_shared_rows,
    panels,
    rows_for,
    short,
)
from neurofuse.report.wording import class_title

_BARS = {
    "frequency": "Kept (share)",
    "weight": "Weight",
    "pattern": "Activation pattern (r)",
    "effect": "Effect size (Hedges' g)",
}


def features_chart(task: str, top: Sequence[Record]) -> Chart:
    name, modality = top[0]["class"], top[0]["modality"]
    keys = [key for key in _BARS if not np.isnan(column(top, key)).all()]
    if all(row["frequency"] > 1 - 1e-9 for row in top):
        keys.remove("frequency")

    def draw(figure: Figure) -> None:
        names = [" ".join(filter(None, [row["feature"], row.get("genes")])) for row in top]
        grid = panels(figure, len(keys), len(keys))
        label_shared_rows(grid, names)
        for axes, key in zip(grid, keys, strict=True):
            values = np.nan_to_num(column(top, key))
            signed = key != "frequency"
            colours = np.where(values > 0, RED, BLUE).tolist() if signed else GREY
            axes.barh(range(len(top)), values, 0.66, color=colours)
            reach = 1.08 * np.abs(values).max() or 1
            axes.set(xlim=(-reach, reach) if signed else (0, 1), xlabel=_BARS[key])
            axes.xaxis.set_major_locator(
                MaxNLocator(4, symmetric=signed, prune="both" * signed or None)
            )
            axes.axvline(0, color="black", linewidth=0.6)
            axes.spines["left"].set_visible(False)

    caption = (
        f"The top features in {modality}{', kept in every fold' * ('frequency' not in keys)}. "
        f"Where a bar points right, higher values speak for {class_title(name)}."
    )
    size = TWO_COLUMNS_MM, 12 + 3.4 * len(top)
    return Chart((task, f"features_{modality}_{name}"), caption, top, size, draw)


def distributions_chart(task: str, rows: Sequence[Record]) -> Chart:
    """`rows` holds some of one modality's rows of distributions.tsv."""
    modality, unit, by_feature = rows[0]["modality"], rows[0]["unit"], grouped(rows, "feature")
    parts = {"whislo": "p5", "q1": "q1", "med": "median", "q3": "q3", "whishi": "p95"}

    def draw(figure: Figure) -> None:
        for axes, (feature, own) in zip(
            panels(figure, len(by_feature), 3), by_feature.items(), strict=True
        ):
            boxes = axes.bxp(
                [{part: row[key] for part, key in parts.items()} for row in own],
                range(len(own)),
                widths=0.6,
                orientation="horizontal",
                showfliers=False,
                showcaps=False,
                patch_artist=True,
                medianprops={"color": "black"},
            )
            for box, colour in zip(boxes["boxes"], COLOURS, strict=False):
                box.set(facecolor=(colour, 0.6), linewidth=0.6)
            label_rows(axes, column(own, "class"), 14)
            axes.set(title=short(feature), xlabel=unit)
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=unit == "allele count"))

    caption = (
        f"The first features of {modality} by class, before any adjustment"
        f"{'' if unit else ', in the units of their table'}. Boxes hold the quartiles and median, "
        "and lines the 5th to 95th percentile."
    )
    height = (12 + 3 * bool(unit) + 4 * len(rows) / len(by_feature)) * rows_for(len(by_feature), 3)
    return Chart((task, f"distributions_{modality}"), caption, rows, (TWO_COLUMNS_MM, height), draw)
