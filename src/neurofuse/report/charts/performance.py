"""How well the methods of one task did."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from neurofuse.evaluation.analysis_names import is_whole
from neurofuse.io.artifacts import Record, grouped
from neurofuse.report.charts.style import (
    BLUE,
    GREY,
    ONE_COLUMN_MM,
    RED,
    TWO_COLUMNS_MM,
    Chart,
    column,
    label_rows,
    line_looks,
    panels,
    rows_for,
    short,
    write_cells,
)
from neurofuse.report.wording import MINUS

_GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.6, "linestyle": ":", "zorder": 0}
_ROW_MM = 3.9


def auc_chart(task: str, rows: Sequence[Record]) -> Chart:
    """`rows` holds metrics.tsv's AUCs, the first method's first."""

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for place, row in enumerate(rows):
            colours = (BLUE, BLUE) if is_whole(row["method"]) else (GREY, "white")
            _interval(axes, place, row, *colours)
        axes.axvline(rows[0]["value"], color=BLUE, linewidth=0.5, alpha=0.5, zorder=0)
        label_rows(axes, column(rows, "method"), 48)
        _auc_axis(axes, rows)

    caption = (
        "Each method, with open marks for its parts and the baselines. The solid line is the first "
        "method's AUC, and the dotted one is chance."
    )
    return Chart((task, "auc"), caption, rows, (TWO_COLUMNS_MM, 12 + _ROW_MM * len(rows)), draw)


def subgroups_chart(task: str, rows: Sequence[Record]) -> Chart:
    """`rows` holds subgroups.tsv's AUCs for one method and variable."""
    method, variable = rows[0]["method"], rows[0]["variable"]

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for place, row in enumerate(rows):
            _interval(axes, place, row, BLUE, BLUE)
        label_rows(axes, [f"{short(r['level'], 20)} (n = {r['persons']})" for r in rows], 40)
        axes.set_title(short(variable))
        _auc_axis(axes, rows)

    caption = f"AUC of {method} by {variable}. Small groups can differ by chance."
    size = ONE_COLUMN_MM, 17 + _ROW_MM * len(rows)
    return Chart((task, f"auc_by_{variable}"), caption, rows, size, draw)


def _interval(axes: Axes, place: int, row: Record, colour: str, fill: str) -> None:
    axes.plot([row["ci_low"], row["ci_high"]], [place] * 2, color=colour, clip_on=False)
    axes.plot(row["value"], place, "o", color=colour, mfc=fill, ms=4, clip_on=False)


def _auc_axis(axes: Axes, rows: Sequence[Record]) -> None:
    axes.axvline(0.5, **_GUIDE)
    lowest = np.nanmin([0.48, *column(rows, "ci_low"), *column(rows, "value")])
    axes.set(xlim=(max(0, lowest - 0.02), 1), xlabel="AUC, with its 95% interval")


def roc_chart(task: str, plots: Mapping[str, Mapping[str, Sequence[Record]]]) -> Chart:
    """`plots` holds rows of roc.tsv by panel and curve."""

    def draw(figure: Figure) -> None:
        parts = figure.subfigures(1, len(plots), squeeze=False)[0]
        for part, (title, curves) in zip(parts, plots.items(), strict=True):
            square, key = part.subplots(2, height_ratios=[60, legend_mm])
            square.plot([0, 1], [0, 1], **_GUIDE)
            lines = []
            for rows, look in zip(curves.values(), line_looks(), strict=False):
                x, y = ([0, *column(rows, f"{k}_positive_rate")] for k in ("false", "true"))
                lines += square.plot(x, y, clip_on=False, **look)
            square.set(
                xlabel=f"1 {MINUS} specificity", ylabel="Sensitivity", title=short(title, 50)
            )
            square.set(xlim=(0, 1), ylim=(0, 1))
            key.set_axis_off()
            names = [short(name, 22) for name in curves]
            key.legend(
                lines,
                names,
                loc="upper left",
                ncols=2,
                borderaxespad=0,
                borderpad=0,
                columnspacing=1,
            )

    legend_mm = 3.7 * rows_for(max(map(len, plots.values())), 2)
    table = [row for curves in plots.values() for rows in curves.values() for row in rows]
    caption = (
        "ROC curves. Like the AUC they are found within test folds, so small folds give wide steps."
    )
    size = (ONE_COLUMN_MM, TWO_COLUMNS_MM)[len(plots) > 1], 80 + legend_mm
    return Chart((task, "roc"), caption, table, size, draw)


def confusion_chart(task: str, rows: Sequence[Record]) -> Chart:
    by_method, classes = grouped(rows, "method"), list(grouped(rows, "class"))
    across = min(len(by_method), 4 if len(classes) < 4 else 2)
    names = [short(name, 24 // len(classes) if across > 2 else 12) for name in classes]

    def draw(figure: Figure) -> None:
        grid = panels(figure, len(by_method), across)
        for axes, (method, own) in zip(grid, by_method.items(), strict=True):
            counts = np.reshape(column(own, "count"), (len(classes), -1))
            shares = counts / counts.sum(axis=1, keepdims=True)
            axes.imshow(shares, "Blues", vmin=0, vmax=1, aspect="auto")
            write_cells(axes, counts, "{:.1f}" if (counts % 1).any() else "{:.0f}", shares > 0.6)
            axes.set_xticks(range(len(classes)), names)
            axes.set_yticks(range(len(classes)), names, rotation=90, va="center")
            axes.set(title=short(method, 24), xlabel="Predicted", ylabel="True")
            axes.tick_params(length=0, labelsize=6)

    caption = "Confusion matrices: counts averaged over repeats, shaded by their share of the row."
    width = TWO_COLUMNS_MM if across > 2 or len(classes) > 3 else ONE_COLUMN_MM
    size = width, min(60, 0.9 * width / across) * rows_for(len(by_method), across)
    return Chart((task, "confusion"), caption, rows, size, draw)


def calibration_chart(task: str, rows: Sequence[Record]) -> Chart:
    def draw(figure: Figure) -> None:
        axes, most, lines = figure.subplots(), max(column(rows, "count")), []
        axes.plot([0, 1], [0, 1], **_GUIDE)
        by_class = grouped(rows, "class")
        for own, look in zip(by_class.values(), line_looks(), strict=False):
            x, y = column(own, "predicted"), column(own, "observed")
            lines += axes.plot(x, y, **look, linewidth=0.6)
            areas = 70 * np.divide(column(own, "count"), most)
            axes.scatter(x, y, areas, look["color"], linewidths=0, clip_on=False)
        axes.legend(lines, [short(name, 20) for name in by_class], loc="best")
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Predicted probability", ylabel="Observed share")

    caption = (
        f"Calibration of {rows[0]['method']}. A dot's area is its number of people. The "
        "probabilities hold only where the classes are as common as here."
    )
    return Chart((task, "calibration"), caption, rows, (ONE_COLUMN_MM, 62), draw)


def null_chart(task: str, rows: Sequence[Record], tests: Mapping[str, Record]) -> Chart:
    by_method = grouped(rows, "method")
    across = min(len(by_method), 3)

    def draw(figure: Figure) -> None:
        grid = panels(figure, len(by_method), across)
        for axes, (method, own) in zip(grid, by_method.items(), strict=True):
            axes.hist(column(own, "auc"), "sturges" if len(own) < 200 else 25, color=GREY)
            axes.axvline(tests[method]["observed"], color=RED)
            title = f"{short(method, 22)}, p = {tests[method]['p']:.2g}"
            axes.set(title=title, xlabel="AUC", ylabel="Permutations")
            axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))

    caption = "The AUC with shuffled labels, and as a line with the real ones."
    width = ONE_COLUMN_MM if across == 1 else TWO_COLUMNS_MM
    return Chart(
        (task, "permutations"), caption, rows, (width, 42 * rows_for(len(by_method), across)), draw
    )


def kernel_chart(task: str, rows: Sequence[Record]) -> Chart:
    """`rows` holds the mean `weight` of each `method` and `modality`."""
    by_method, modalities = grouped(rows, "method"), list(grouped(rows, "modality"))
    cells = np.array([column(own, "weight") for own in by_method.values()])

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.imshow(cells, "Blues", vmin=0, vmax=1, aspect="auto")
        write_cells(axes, cells, "{:.2f}", cells > 0.6)
        label_rows(axes, list(by_method), 26)
        slant: dict[str, Any] = (
            {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        )
        axes.set_xticks(range(len(modalities)), [short(name, 16) for name in modalities], **slant)

    crowded = max(map(len, modalities)) * len(modalities) > 28
    caption = "Each modality's weight in the fusion, averaged over folds. A row sums to 1."
    size = (ONE_COLUMN_MM, TWO_COLUMNS_MM)[len(modalities) > 7], 10 + 12 * crowded + 6 * len(cells)
    return Chart((task, "kernel_weights"), caption, rows, size, draw)
