"""Stage `evaluate`: the first method's figures for each region, painted into the atlas."""

from pathlib import Path

import numpy as np

from neurofuse.atlas import AtlasChoice, load_atlas
from neurofuse.io.artifacts import grouped, read_records
from neurofuse.io.names import map_name
from neurofuse.io.saving import save_image

_FIGURES = ("weight", "frequency", "pattern", "effect", "rank")


def run(
    base: Path, method: str, atlases: dict[str, AtlasChoice], patterns: Path, folder: Path
) -> None:
    folder.mkdir(exist_ok=True)
    rows = grouped(read_records(patterns, _FIGURES), "method")[method]
    for (name, modality), own in grouped(rows, "class", "modality").items():
        if modality not in atlases:
            continue
        atlas, by_name = load_atlas(atlases[modality], base), grouped(own, "feature")
        numbers, grid, inside = atlas.regions.numbers, atlas.regions.grid, atlas.regions.voxels
        regions, voxels = numbers[inside].astype(int) - 1, np.zeros(len(numbers), np.float32)
        for figure in _FIGURES:
            values = np.array([by_name[n][0][figure] for n in atlas.names], np.float32)
            if not np.isnan(values).all():
                voxels[inside] = np.nan_to_num(values)[regions]
                volume = voxels.reshape(grid.shape, order="F")
                save_image(folder / map_name(modality, name, figure), volume, grid.affine)
