"""One look for every figure, safe for colour-blind readers."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, product
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from neurofuse.data import Array
from neurofuse.io.artifacts import Record

ONE_COLUMN_MM, TWO_COLUMNS_MM = 89, 183
# Okabe and Ito's colours.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
BLUE, RED, GREY = *COLOURS[:2], "#767676"
DIVERGING, SEQUENTIAL = "RdBu_r", "cividis"
_MM_PER_INCH = 25.4
_STYLE: dict[Any, Any] = {
    "font.size": 7,
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "axes.titlesize": 7.5,
    "axes.titlelocation": "left",
    "axes.titley": 1,  # Else each drawing measures all ticks, to find room for the title.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 7),
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "image.interpolation": "none",
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "neurofuse",
}


@dataclass(frozen=True)
class Chart:
    name: tuple[str, ...]
    """Its folders and file stem under `figures`."""
    caption: str
    table: Sequence[Record]
    size_mm: tuple[float, float]
    draw: Callable[[Figure], object]
    arranged: bool = True
    """Whether Matplotlib lays the panels out."""

    def svg(self) -> str:
        with _styled():
            width, height = (mm / _MM_PER_INCH for mm in self.size_mm)
            figure = Figure((width, height), 300, layout="constrained" if self.arranged else None)
            self.draw(figure)
            # Unlike this, `savefig` would draw everything twice.
            FigureCanvasSVG(figure).print_svg(text := io.StringIO(), metadata={"Date": None})
        return text.getvalue()


@contextmanager
def _styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The viewer's fonts draw the text.
        yield


def panels(figure: Figure, count: int, across: int) -> list[Axes]:
    grid = figure.subplots(rows_for(count, across), across, squeeze=False).ravel()
    for unused in grid[count:]:
        unused.remove()
    return list(grid[:count])


def rows_for(count: int, across: int) -> int:
    return -(-count // across)


def line_looks() -> Iterator[dict[str, Any]]:
    for dashes, colour in cycle(product(("-", "--", "-.", ":"), COLOURS)):
        yield {"color": colour, "linestyle": dashes}


def short(text: str, most: int = 32) -> str:
    """Cut in the middle, since names often differ at their ends."""
    if len(text) <= most:
        return text
    return text[: most // 2] + "\N{HORIZONTAL ELLIPSIS}" + text[-(most - most // 2 - 1) :]


def label_rows(axes: Axes, names: Sequence[str], most: int = 32) -> None:
    """Names down the side, the first on top."""
    axes.set_yticks(range(len(names)), [short(name, most) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def label_shared_rows(grid: Sequence[Axes], names: Sequence[str], most: int = 32) -> None:
    """Beside the first column. With `sharey`, the other panels would lay out hidden ticks."""
    for axes in grid:
        place = axes.get_subplotspec()
        label_rows(axes, names if place and place.is_first_col() else [], most)
        axes.set_ylim(bottom=len(names) - 0.4)


def write_cells(axes: Axes, cells: Array, form: str, dark: Array) -> None:
    for (row, place), value in np.ndenumerate(cells):
        if not np.isnan(value):
            colour = "white" if dark[row, place] else "black"
            axes.text(
                place, row, form.format(value), ha="center", va="center", color=colour, size=6
            )


def column(rows: Sequence[Record], key: str) -> list[Any]:
    return [row[key] for row in rows]
