"""Figures, as SVG."""

import io
from collections.abc import Mapping, Sequence
from itertools import cycle, product

import matplotlib as mpl
from matplotlib.figure import Figure

from neurofuse.io.artifacts import Record

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,
    "svg.hashsalt": "neurofuse",
}


def roc_figure(title: str, curves: Mapping[str, Sequence[Record]]) -> str:
    """`curves` holds rows of roc.tsv by method."""
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(3.8, 3.8))
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], color="0.75", linewidth=0.8, linestyle=":")
        looks = cycle(product(("-", "--", "-.", ":"), _COLOURS))
        lines = []
        for rows, (dashes, colour) in zip(curves.values(), looks, strict=False):
            x, y = ([0, *(row[f"{k}_positive_rate"] for row in rows)] for k in ("false", "true"))
            lines += axes.plot(x, y, color=colour, linestyle=dashes, linewidth=1.3, clip_on=False)
        axes.set(xlabel="1 \N{MINUS SIGN} specificity", ylabel="Sensitivity", title=title)
        axes.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
        axes.legend(lines, list(curves), loc="center left", bbox_to_anchor=(1.03, 0.5))
        svg = io.StringIO()
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return svg.getvalue()
