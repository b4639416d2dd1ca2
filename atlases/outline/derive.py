"""Write outline.json from nilearn's glass brain: python atlases/outline/derive.py"""

import json
from pathlib import Path

from matplotlib.figure import Figure
from nilearn.plotting.glass_brain import plot_brain_schematics

DIRECTIONS = {"side": "x", "back": "y", "top": "z"}


def strokes(direction: str) -> list[dict]:
    """nilearn draws each curve by itself. Here all that look alike make one path."""
    axes, by_look = Figure().subplots(), {}
    plot_brain_schematics(axes, direction)
    for patch in axes.patches:
        curve = patch.get_path().transformed(patch.get_transform() - axes.transData)
        look = {"grey": round(patch.get_edgecolor()[0], 2), "width": patch.get_linewidth()}
        stroke = by_look.setdefault(str(look), look | {"points": [], "codes": []})
        points = curve.vertices.round(1).tolist()
        goes_on = stroke["points"][-1:] == points[:1]
        stroke["points"] += points[goes_on:]
        stroke["codes"] += curve.codes.tolist()[goes_on:]
    return list(by_look.values())


if __name__ == "__main__":
    views = {view: strokes(direction) for view, direction in DIRECTIONS.items()}
    text = json.dumps(views, separators=(",", ":"))
    Path(__file__).with_name("outline.json").write_text(text + "\n")
