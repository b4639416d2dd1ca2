"""Does a scan lie where the atlas does?

No fixed overlap suits masked and unmasked, sharp and smoothed, whole and partial scans alike. So
the atlas's outline is also tried in wrong places: a scan is misaligned if one of them holds more
of its signal than the right place does. Signal that is merely missing favours no other place.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from neurofuse.atlas.loading import Atlas
from neurofuse.atlas.outline import Outline, outline_of
from neurofuse.atlas.spaces import whole_brain_atlas
from neurofuse.data import Array
from neurofuse.errors import UnusableScan
from neurofuse.io.grids import Grid

_PROBE_SPACING_STEPS = 1.75
_SHIFTS_STEPS = (2, 4, 8)
_TURNS_DEGREES = (-90, -45, -25, -12, 12, 25, 45, 90, 180)
_MOST_GAIN, _DOUBTFUL_GAIN = 0.02, 0.01
_LEAST_RIM_FILL = 0.3
_LEAST_OVERLAP = 0.1
_LEAST_CONTRAST = 0.1
_LEAST_PROBES = 50
_CONFINED = 0.95
_REMEDY = "Register it to the template, and check its header's origin and orientation."


@dataclass(frozen=True)
class Alignment:
    quality: dict[str, float]
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Probes:
    """A lattice of points in and around the brain, where one grid has voxels."""

    voxels: Array
    in_pose: Array
    """Pose by probe: 1 where the outline, so placed, holds the probe. The first pose is true."""
    poses: tuple[str, ...]
    core: Array
    around: Array
    in_atlas: Array

    def judge(self, values: Array) -> Alignment:
        """Raise UnusableScan unless the values at `voxels` look like a brain in the right place."""
        values = np.nan_to_num(np.asarray(values, float), posinf=0, neginf=0)
        brain = self.in_pose[0] > 0
        if min(self.core.sum(), self.around.sum()) < _LEAST_PROBES:
            return _unjudged("the field of view holds too little of the brain's edge")
        if not (positive := values[values > 0]).size:
            raise UnusableScan(
                f"the scan is empty or misaligned: no signal near the atlas. {_REMEDY}"
            )
        signal = self._signal(values, positive, brain)
        if signal is None:
            return _unjudged("the brain does not stand out from the background")
        held = self.in_pose @ signal.astype(np.float32)
        overlap, gain = held[0] / brain.sum(), 1 - held[0] / held.max()
        rim_fill = signal[brain & ~self.core].mean() / max(signal[self.core].mean(), 1e-9)
        quality = {"overlap": float(overlap), "misfit": float(gain), "rim": float(rim_fill)}
        if signal[self.in_atlas].sum() >= _CONFINED * signal.sum():
            return Alignment(quality)
        better = f"the atlas holds {gain:.1%} more of its signal when {self.poses[held.argmax()]}"
        if gain > _MOST_GAIN:
            raise UnusableScan(f"the scan is misaligned: {better}. {_REMEDY}")
        if overlap < _LEAST_OVERLAP or rim_fill < _LEAST_RIM_FILL:
            raise UnusableScan(
                f"the scan is misaligned: its brain does not fill the atlas. {_REMEDY}"
            )
        return Alignment(quality, (f"doubtful alignment: {better}",) * bool(gain > _DOUBTFUL_GAIN))

    def _signal(self, values: Array, positive: Array, brain: Array) -> Array | None:
        """From 0 for background to 1 for tissue, so that contrast within the brain counts little."""
        background = max(np.median(values[self.around]), 0)
        inside = values[brain & (values > 0)]
        tissue = np.quantile(inside if inside.size else positive, 0.75)
        if tissue - background < _LEAST_CONTRAST * tissue:
            return None
        return np.clip((values - background) / (tissue - background) * 2, 0, 1)


@lru_cache(maxsize=16)
def probes_for(atlas: Atlas, space: str, grid: Grid) -> Probes:
    outline = outline_of(whole_brain_atlas(atlas, space).regions)
    positions, in_pose, poses = _posed(outline)
    in_view, voxels = grid.nearest(positions)
    positions, in_pose = positions[:, in_view], in_pose[:, in_view]
    around = outline.surroundings.at(positions) & (in_pose[0] == 0)
    in_atlas = atlas.regions.at(grid.centres(voxels)) > 0
    return Probes(voxels, in_pose, poses, outline.core.at(positions), around, in_atlas)


@lru_cache(maxsize=8)
def _posed(outline: Outline) -> tuple[Array, Array, tuple[str, ...]]:
    grid = outline.brain.grid
    axes = [np.arange(0, length, _PROBE_SPACING_STEPS) for length in grid.shape]
    positions = grid.positions(np.reshape(np.meshgrid(*axes, indexing="ij"), (3, -1)))
    centre = grid.centres(outline.brain.voxels).mean(axis=1, keepdims=True)
    poses, in_pose = [], []
    for pose, turn, shift in _poses(grid.voxel_mm[0]):
        poses.append(pose)
        in_pose.append(outline.brain.at(turn.T @ (positions - centre - shift[:, None]) + centre))
    used = np.any(in_pose, axis=0)
    return positions[:, used], np.array(in_pose, np.float32)[:, used], tuple(poses)


def _poses(step_mm: float) -> Iterator[tuple[str, Array, Array]]:
    from scipy.spatial.transform import Rotation

    unit = np.eye(3)
    yield "in place", unit, np.zeros(3)
    for axis, steps, sign in product(range(3), _SHIFTS_STEPS, (-1, 1)):
        mm = sign * steps * step_mm
        yield f"moved {mm:+.0f} mm along {'xyz'[axis]}", unit, unit[axis] * mm
    for axis, degrees in product("xyz", _TURNS_DEGREES):
        turn = Rotation.from_euler(axis, degrees, degrees=True).as_matrix()
        yield f"turned {degrees}° about {axis}", turn, np.zeros(3)


def _unjudged(reason: str) -> Alignment:
    return Alignment({}, (f"alignment was not checked: {reason}",))
