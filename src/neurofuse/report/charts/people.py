"""The flow from those listed to those analysed."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from neurofuse.io.artifacts import Record
from neurofuse.report.charts.style import GREY, TWO_COLUMNS_MM, Chart, short
from neurofuse.report.wording import class_title

LOSSES = {
    "excluded": "Excluded in the config",
    "missing": "Lacking a modality",
    "failed": "With unusable data",
}
_LINE_MM, _GAP_MM = 3.3, 5


def flow_chart(task: str, listed: int, classes: Sequence[Record]) -> Chart:
    """`classes` holds the task's classes.tsv."""

    def box(title: str, key: str) -> str:
        counts = [f"{short(class_title(row['class']), 20)}: {int(row[key]):,}" for row in classes]
        return "\n".join([f"{title} (n = {sum(int(row[key]) for row in classes):,})", *counts])

    others = listed - sum(int(row["listed"]) for row in classes)
    losses = [box(title, key) for key, title in LOSSES.items() if any(int(r[key]) for r in classes)]
    steps = [f"Listed (n = {listed:,})", box("With a label of this task", "listed")]
    steps.append(box("Analysed", "analysed"))
    branches = [(0.25, 0.17, f"Another label, or none (n = {others:,})")] * bool(others)
    spread = {1: [0.69], 2: [0.58, 0.81], 3: [0.45, 0.67, 0.89]}.get(len(losses), [])
    branches += [(0.69, x, text) for x, text in zip(spread, losses, strict=True)]
    tall = _LINE_MM * (len(classes) + 1) + 4
    height = tall + 2 + (tall + _GAP_MM) * bool(branches)

    def draw(figure: Figure) -> None:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(height, 0))
        axes.set_axis_off()
        middle, low = tall / 2 + 1, 1.5 * tall + _GAP_MM

        def written(x: float, y: float, text: str, fill: str) -> None:
            frame = {"boxstyle": "round,pad=0.45", "fc": fill, "ec": GREY, "linewidth": 0.6}
            axes.text(x, y, text, ha="center", va="center", bbox=frame, linespacing=1.3)

        arrow = {"arrowstyle": "-|>", "color": GREY, "linewidth": 0.7}
        for start, end in (0.08, 0.355), (0.48, 0.79):
            axes.annotate("", (end, middle), (start, middle), arrowprops=arrow)
        for x, text in zip((0.09, 0.48, 0.88), steps, strict=True):
            written(x, middle, text, "#e3eff7")
        for fork, x, text in branches:
            bend = tall + _GAP_MM / 2
            axes.plot([fork, fork, x, x], [middle, bend, bend, low], color=GREY, linewidth=0.7)
            written(x, low, text, "white")

    caption = f"From the participants table to the task {task}."
    return Chart((task, "flow"), caption, classes, (TWO_COLUMNS_MM, height), draw, arranged=False)
