"""A preprocessed run's confounds, under fMRIPrep's names."""

import numpy as np
from scipy.ndimage import minimum_filter

from neurofuse.data import Array
from neurofuse.preprocess.interpolation import sample
from neurofuse.preprocess.results import Anatomy, Run
from neurofuse.preprocess.rigid import MOTION_COLUMNS, framewise_displacement
from neurofuse.preprocess.template import template
from neurofuse.preprocess.tissue_model import brain_halo
from neurofuse.preprocess.volume import Volume

# The least share after eroding by 2 mm. The CSF voxels so chosen are still about 90% CSF.
_PURE = {"white_matter": 0.9, "csf": 0.5}
_MIXED = 0.5
_FEWEST_VOXELS = 15
# A centimetre below the brain's surface, where CSF is in ventricles and not beside the cortex.
_DEEP_HALO = 0.98


def tissue_signals(
    run: Run, anatomy: Anatomy
) -> tuple[dict[str, Array], dict[str, float], tuple[str, ...]]:
    """Mean signals of a template-space run, over voxels that no volume misses."""
    whole = np.flatnonzero(np.isfinite(run.values.sum(axis=0)))
    whole = whole[np.lexsort(run.grid.centres(run.voxels[whole])[::-1])]  # Ties go left and back.
    positions = run.grid.centres(run.voxels[whole])
    depth = sample(brain_halo(template()), positions)
    chosen, quality, flags = {"global_signal": np.flatnonzero(depth > 0.5)}, {}, []
    for name, tissue in (("white_matter", anatomy.white), ("csf", anatomy.csf)):
        eroded = Volume(minimum_filter(np.nan_to_num(tissue.values), 3), tissue.affine)
        purity = np.nan_to_num(sample(eroded, positions)) * (depth > _DEEP_HALO)
        # Young ventricles may be too thin for any voxel to be pure.
        count = max(_FEWEST_VOXELS, int(np.sum(purity > _PURE[name])))
        chosen[name] = np.argsort(-purity, kind="stable")[:count]
        quality[f"{name}_voxels"] = float(count)
        if sample(tissue, positions[:, chosen[name]]).mean() < _MIXED:
            flags.append(f"the {name} confound is mostly other tissue: too little is in view")
    columns = {name: np.sort(whole[picked]) for name, picked in chosen.items()}
    signals = {
        name: np.array([volume.take(own).mean(dtype=float) for volume in run.values])
        for name, own in columns.items()
    }
    return signals, quality, tuple(flags)


def confound_table(motion: Array, signals: dict[str, Array]) -> dict[str, Array]:
    """With each column's difference, and the squares of both, for the larger models."""
    table = {"framewise_displacement": framewise_displacement(motion)}
    for name, values in (dict(zip(MOTION_COLUMNS, motion.T, strict=True)) | signals).items():
        change = np.diff(values, prepend=np.nan)
        table |= {name: values, f"{name}_power2": values**2}
        table |= {f"{name}_derivative1": change, f"{name}_derivative1_power2": change**2}
    return table
