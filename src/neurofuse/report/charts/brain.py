"""The top regions, seen through an outline of the brain."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Curves
from matplotlib.transforms import Affine2D, Transform

from neurofuse.data import Array
from neurofuse.io.artifacts import Record, read_json
from neurofuse.io.names import map_name
from neurofuse.paths import BRAIN_OUTLINE
from neurofuse.report.charts.style import DIVERGING, TWO_COLUMNS_MM, Chart, column
from neurofuse.report.wording import class_title

_VOXEL_MM = 2
# Along MNI's x, y and z, the centres of voxels that cover the outline.
_CENTRES = [np.arange(*mm, _VOXEL_MM) for mm in ((-78, 79), (-112, 81), (-74, 89))]
# Medial regions stray nearly this far over the midline, and would show in the other side's view.
_MIDLINE_MM = 4


class _View(NamedTuple):
    outline: str
    through: int
    """The axis of MNI space that it looks along."""
    origin: tuple[float, float]
    """Where MNI's lies in the row of views, in the brain's millimetres."""
    hemisphere: int = 0
    """-1 for the left alone, and 1 for the right."""


_VIEWS = (
    _View("side", 0, (75, -5), hemisphere=-1),
    _View("back", 1, (262, -5)),
    _View("side", 0, (450, -5), hemisphere=1),
    _View("top", 2, (602, 17)),
)


def brain_chart(task: str, maps: Path, top: Sequence[Record], against: str) -> Chart | None:
    """`top` holds one class's and modality's rows of patterns.tsv, in order of rank."""
    name, modality = top[0]["class"], top[0]["modality"]
    ranks, effects = maps / map_name(modality, name, "rank"), np.nan_to_num(column(top, "effect"))
    reach = np.abs(effects).max()
    if not (ranks.exists() and reach):
        return None

    def draw(figure: Figure) -> None:
        axes = figure.add_axes((0, 0, 0.89, 1), xlim=(-4, 680), ylim=(-98, 98))
        axes.set_axis_off()
        volume, outlines = _painted(ranks, effects), read_json(BRAIN_OUTLINE)
        scale = Normalize(-reach, reach)
        for view in _VIEWS:
            # From the left, the front of the head lies to the left.
            place = (
                Affine2D().scale(view.hemisphere or 1, 1).translate(*view.origin) + axes.transData
            )
            across, up = (mm for axis, mm in enumerate(_CENTRES) if axis != view.through)
            seen = view.hemisphere * _CENTRES[0] >= _MIDLINE_MM * abs(view.hemisphere)
            image = axes.imshow(
                _strongest(volume[seen], view.through).T,
                DIVERGING,
                scale,
                aspect="equal",
                origin="lower",
                extent=(*_edges(across), *_edges(up)),
                transform=place,
            )
            _draw_outline(axes, outlines[view.outline], place)
            if not view.hemisphere:
                for letter, x in ("L", -60), ("R", 60):
                    axes.text(view.origin[0] + x, 72, letter, size=9, ha="center")
        figure.colorbar(image, figure.add_axes((0.905, 0.14, 0.012, 0.72)), label="Hedges' g")

    caption = (
        f"The top {len(top)} regions in {modality}. Red is higher in {class_title(name)} than in "
        f"{class_title(against)}, and blue lower. Each view looks through the brain, or one half."
    )
    size = TWO_COLUMNS_MM, 46
    return Chart((task, f"brain_{modality}_{name}"), caption, top, size, draw, arranged=False)


def _painted(ranks: Path, effects: Array) -> Array:
    """The top regions' effects at _CENTRES, whatever the atlas's own grid."""
    import nibabel as nib
    from nibabel.processing import resample_from_to

    affine = nib.affines.from_matvec(_VOXEL_MM * np.eye(3), [mm[0] for mm in _CENTRES])
    grid = [len(mm) for mm in _CENTRES], affine
    image = resample_from_to(nib.load(ranks), grid, order=0, mode="grid-constant")
    # A rank below the top ones takes the last entry.
    return np.array([0, *effects, 0]).take(np.asarray(image.dataobj, int), mode="clip")


def _strongest(volume: Array, axis: int) -> Array:
    """Along each line of sight, the value farthest from 0, or NaN if there is none."""
    highest, lowest = volume.max(axis, initial=0), volume.min(axis, initial=0)
    strongest = np.where(highest >= -lowest, highest, lowest)
    return np.where(strongest == 0, np.nan, strongest)


def _edges(centres: Array) -> tuple[float, float]:
    return centres[0] - _VOXEL_MM / 2, centres[-1] + _VOXEL_MM / 2


def _draw_outline(axes: Axes, strokes: Sequence[Mapping], transform: Transform) -> None:
    for stroke in strokes:
        curves = Curves(stroke["points"], stroke["codes"])
        look = {"edgecolor": str(stroke["grey"]), "linewidth": stroke["width"], "alpha": 0.7}
        axes.add_artist(
            PathPatch(curves, transform=transform, fill=False, joinstyle="round", **look)
        )
