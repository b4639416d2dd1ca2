"""The figures of the three papers: surfaces, sweeps, similarities, convergence and profiles."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from neurofuse.io.artifacts import Record, grouped, stream_records
from neurofuse.report.charts.style import (
    BLUE,
    DIVERGING,
    GREY,
    ONE_COLUMN_MM,
    SEQUENTIAL,
    TWO_COLUMNS_MM,
    Chart,
    column,
    label_rows,
    panels,
    rows_for,
    short,
    write_cells,
)

_MOST_WRITTEN_CELLS = 8
_MOST_PIXELS = 400
_MOST_TRACES = 20
_FIRST_PERSON_COLUMN = 4


def surface_chart(task: str, rows: Sequence[Record]) -> Chart:
    """`rows` holds surfaces.tsv's AUCs for one method and one or two parameters."""
    method, x, y = (rows[0][key] for key in ("method", "x", "y"))
    xs, ys = (list(dict.fromkeys(column(rows, key))) for key in ("x_value", "y_value"))

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        if y:
            cells = np.full((len(ys), len(xs)), np.nan)
            for row in rows:
                cells[ys.index(row["y_value"]), xs.index(row["x_value"])] = row["value"]
            image = axes.imshow(cells, SEQUENTIAL, origin="lower", aspect="auto")
            figure.colorbar(image, label="AUC", format="%.3f")
            axes.set_yticks(range(len(ys)), map(_tick, ys))
            if max(cells.shape) <= _MOST_WRITTEN_CELLS:
                write_cells(axes, cells, "{:.2f}", np.asarray(image.norm(cells)) < 0.55)
        else:
            values, sds = column(rows, "value"), column(rows, "sd")
            axes.errorbar(range(len(xs)), values, sds, fmt="o-", color=BLUE, ecolor=GREY)
            axes.set_ylim(top=min(axes.get_ylim()[1], 1.005))
        axes.set_xticks(range(len(xs)), map(_tick, xs))
        axes.set(xlabel=x, ylabel=y or "AUC, with its SD over folds", title=short(method))

    caption = (
        f"AUC of {method} with {x}{f' and {y}' * bool(y)} held fixed, and the rest chosen in the "
        "inner loop. The best cell was picked after the test, so do not report it."
    )
    return Chart(
        (task, f"surface_{method}_{x}_{y}".rstrip("_")), caption, rows, (ONE_COLUMN_MM, 66), draw
    )


def _tick(value: str) -> str:
    try:
        return f"{float(value):.3g}"
    except ValueError:
        return value


def similarity_chart(task: str, method: str, table_path: Path) -> Chart:
    """Past a few hundred people, an even sample of them is drawn."""
    everyone = list(next(stream_records(table_path)))[_FIRST_PERSON_COLUMN:]
    sample = dict.fromkeys(everyone[:: -(-len(everyone) // _MOST_PIXELS)])
    rows = (
        row | {"values": [float(row[id_]) for id_ in sample]}
        for row in stream_records(table_path)
        if row["participant_id"] in sample
    )
    graphs = {
        key: (np.array(column(own, "values")), column(own, "class"))
        for key, own in grouped(rows, "graph", "positive").items()
    }
    several = len({positive for _, positive in graphs}) > 1
    across = min(len(graphs), 3)

    def draw(figure: Figure) -> None:
        for axes, ((graph, positive), (matrix, classes)) in zip(
            panels(figure, len(graphs), across), graphs.items(), strict=True
        ):
            others = matrix[~np.eye(len(matrix), dtype=bool)]
            high = np.quantile(others[others > 0], 0.99) if (others > 0).any() else 1
            figure.colorbar(axes.imshow(matrix, SEQUENTIAL, vmax=high), shrink=0.75, extend="max")
            middles = {short(c, 14): np.flatnonzero(np.equal(classes, c)).mean() for c in classes}
            axes.set_xticks(list(middles.values()), middles)
            axes.set_yticks(list(middles.values()), middles, rotation=90, va="center")
            axes.tick_params(length=0)
            axes.set_title(short(f"{graph}, {positive}" if several else graph))

    table = [
        {"graph": graph, "positive": positive, "class": name}
        | {str(k): x for k, x in enumerate(row, start=1)}
        for (graph, positive), (matrix, classes) in graphs.items()
        for name, row in zip(classes, matrix.tolist(), strict=True)
    ]
    caption = (
        f"How alike {method} finds each pair of people, sorted by class. It is drawn on everyone "
        "and may see the labels, so it is a picture and not evidence."
    )
    width = ONE_COLUMN_MM if across == 1 else TWO_COLUMNS_MM
    size = width, 0.82 * width / across * rows_for(len(graphs), across)
    return Chart((task, f"similarity_{method}"), caption, table, size, draw)


def convergence_chart(task: str, rows: Sequence[Record]) -> Chart:
    by_method = grouped(rows, "method")
    across = min(len(by_method), 4)

    def draw(figure: Figure) -> None:
        for axes, (method, own) in zip(
            panels(figure, len(by_method), across), by_method.items(), strict=True
        ):
            for trace in list(grouped(own, "repeat", "fold", "class").values())[:_MOST_TRACES]:
                values = np.array(column(trace, "objective"))
                shares = values / (abs(values[0]) or 1)
                axes.plot(column(trace, "iteration"), shares, color=BLUE, alpha=0.4, linewidth=0.7)
            axes.set(title=short(method, 24), xlabel="Iteration")
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
            axes.yaxis.set_major_locator(MaxNLocator(4))
        figure.supylabel("Objective / its start", size=7)

    caption = f"The selector's objective at the chosen parameters, in up to {_MOST_TRACES} folds."
    size = (ONE_COLUMN_MM, TWO_COLUMNS_MM)[across > 2], 38 * rows_for(len(by_method), across)
    return Chart((task, "convergence"), caption, rows, size, draw)


def profiles_chart(task: str, rows: Sequence[Record]) -> Chart:
    """`rows` holds one class's rows of patterns.tsv, for the methods that weigh features."""
    name, by_modality = rows[0]["class"], grouped(rows, "modality")
    largest = {
        m: max(map(abs, column(own, "weight"))) for m, own in grouped(rows, "method").items()
    }

    def draw(figure: Figure) -> None:
        grid = panels(figure, len(by_modality), 1)
        for axes, (modality, own) in zip(grid, by_modality.items(), strict=True):
            by_method = grouped(own, "method")
            cells = np.array(
                [np.divide(column(r, "weight"), largest[m] or 1) for m, r in by_method.items()]
            )
            extent = 0.5, cells.shape[1] + 0.5, len(cells) - 0.5, -0.5
            image = axes.imshow(cells, DIVERGING, vmin=-1, vmax=1, aspect="auto", extent=extent)
            label_rows(axes, list(by_method))
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.set_title(short(modality))
        grid[-1].set_xlabel("Feature, in the order of its atlas or table")
        figure.colorbar(image, ax=grid, label="Weight / the method's largest", aspect=30)

    caption = f"Each method's weights for {name}, averaged over folds."
    size = TWO_COLUMNS_MM, max(45, 6 + len(by_modality) * (11 + 3.2 * len(largest)))
    return Chart((task, f"profiles_{name}"), caption, rows, size, draw)
