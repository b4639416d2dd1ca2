"""Does a scan lie where the atlas does?

No fixed overlap suits masked and unmasked, sharp and smoothed, whole and partial scans alike. So
the atlas's outline is also tried in wrong places: a scan is misaligned if one of them holds more
of its signal than the right place does. Signal that is merely missing favours no other place.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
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
_PROBES_ANYWHERE = 1009
_LEAST_PROBES = 50
_MOST_MISFIT, _DOUBTFUL_MISFIT = 0.02, 0.01
_LEAST_RIM, _DOUBTFUL_RIM = 0.45, 0.6
_LEAST_CONTRAST, _MILD_NOISE = 0.1, 0.2
_CONFINED = 0.95
# As shares of the way from background to tissue. A blurred edge is at about half.
_EDGE, _EDGE_SOFTNESS, _FULL_SIGNAL = 0.45, 0.2, 0.5


@dataclass(frozen=True)
class Alignment:
    quality: dict[str, float]
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Probes:
    """Voxels of one grid: a lattice in and around the brain, then a few from all over."""

    voxels: Array
    in_pose: Array
    """Pose by lattice point: 1 where the outline, so placed, holds it. The first pose is true."""
    poses: tuple[str, ...]
    core: Array
    around: Array
    in_atlas: Array
    level: Array
    """The axial plane of each lattice point."""
    could_hold_brain: bool

    @cached_property
    def brain(self) -> Array:
        return self.in_pose[0] > 0

    def judge(self, values: Array) -> Alignment:
        """Raise UnusableScan unless the values at `voxels` look like a brain in the right place."""
        values = np.where(np.isfinite(values), values, 0).astype(np.float32)
        values, anywhere = np.split(values, [len(self.brain)])
        if self.core.sum() < _LEAST_PROBES and self.could_hold_brain:
            raise _misaligned("its field of view misses the atlas")
        if min(self.core.sum(), self.around.sum()) < _LEAST_PROBES:
            return _unjudged("the field of view holds too little of the brain and its edge")
        if np.sign(values[self.brain]).sum() < 0:  # Perfusion, with label and control swapped.
            values = -values
        if not (inside := values[self.brain & (values > 0)]).size:
            raise _misaligned("it has no signal within the atlas")
        tissue, background = _quantile(inside, 0.75), max(_quantile(values[self.around], 0.5), 0)
        # Mild noise on a flat image lifts the upper quartile, but not the middle.
        lifted = _quantile(inside, 0.5) - background > _LEAST_CONTRAST / 2 * tissue
        if tissue - background > (_LEAST_CONTRAST if lifted else _MILD_NOISE) * tissue:
            return self._judge_contrast((values - background) / (tissue - background), values != 0)
        if max(background, _quantile(anywhere, 0.98)) > 2 * tissue or (values == 0).mean() > 0.1:
            raise _misaligned("it has as much signal outside the atlas as within")
        if _quantile(anywhere, 0.25) < tissue / 2 < _quantile(values, 0.05):
            raise _misaligned("its brain is far larger than the atlas")
        return _unjudged("nothing stands out from the background")

    def _judge_contrast(self, relative: Array, has_data: Array) -> Alignment:
        """`relative` is 0 in the background and 1 in tissue."""
        signal = np.clip(relative / _FULL_SIGNAL, 0, 1)
        gains = self._gains(relative, signal, has_data)
        misfit, rim = float(gains.max()), self._rim(signal, has_data)
        quality = {"overlap": float(signal[self.brain].mean()), "misfit": misfit, "rim": rim}
        if signal[self.in_atlas].sum() >= _CONFINED * signal.sum():
            return Alignment(quality)
        displaced = f"the atlas fits it {misfit:.1%} better when {self.poses[gains.argmax()]}"
        too_small = "its brain does not reach the edge of the atlas"
        if misfit > _MOST_MISFIT:
            raise _misaligned(displaced)
        if rim < _LEAST_RIM:
            raise _misaligned(too_small)
        if not _stands_out(signal[self.brain], signal[self.around]):
            raise _misaligned("no brain stands out from the background")
        doubts = {displaced: misfit > _DOUBTFUL_MISFIT, too_small: rim < _DOUBTFUL_RIM}
        return Alignment(quality, tuple(f"doubtful alignment: {d}" for d in doubts if doubts[d]))

    def _gains(self, relative: Array, signal: Array, has_data: Array) -> Array:
        """How much better than the true pose each one fits, by the keener of two measures.

        In a partial scan, a pose gains blur and scalp just by moving further into view. Each
        measure cancels that in its own way.
        """
        # For a clean background: only bright voxels count for a wrong pose, and dim ones against.
        bright = np.clip((relative - _EDGE) / _EDGE_SOFTNESS, -1, 1) * has_data
        held = self.in_pose @ np.where(self.brain, np.maximum(bright, 0), bright)
        # For scalp or noise: all signal counts, less the most that the extra voxels could hold.
        seen = self.in_pose @ has_data.astype(np.float32)
        net = self.in_pose @ signal - np.maximum(seen - seen[0], 0)
        return np.maximum(*((fit - fit[0]) / max(fit.max(), 1) for fit in (held, net)))

    def _rim(self, signal: Array, has_data: Array) -> float:
        """The signal in the brain's outer centimetre over that in its core, in scanned planes."""
        filled = np.bincount(self.level, has_data & self.brain)
        scanned = (filled > np.bincount(self.level, self.brain) / 3)[self.level]
        rim, core = signal[scanned & self.brain & ~self.core], signal[scanned & self.core]
        return float(rim.mean() / core.mean()) if rim.size and core.any() else np.nan


@lru_cache(maxsize=16)
def probes_for(atlas: Atlas, space: str, grid: Grid) -> Probes:
    outline = outline_of(whole_brain_atlas(atlas, space).regions)
    positions, in_pose, poses = _posed(outline)
    in_view, voxels = grid.nearest(positions)
    positions, in_pose = positions[:, in_view], in_pose[:, in_view]
    anywhere = grid.upright_voxels()[1][:: 1 + grid.size // _PROBES_ANYWHERE]
    return Probes(
        voxels=np.append(voxels, anywhere),
        in_pose=np.ascontiguousarray(in_pose),
        poses=poses,
        core=outline.core.at(positions),
        around=outline.surroundings.at(positions) & (in_pose[0] == 0),
        in_atlas=atlas.regions.at(grid.centres(voxels)) > 0,
        level=np.unique(positions[2], return_inverse=True)[1],
        could_hold_brain=grid.size * grid.voxel_ml > outline.brain.volumes_ml[0],
    )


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
    for name, degrees in product("xyz", _TURNS_DEGREES):
        turn = Rotation.from_euler(name, degrees, degrees=True).as_matrix()
        yield f"turned {degrees}° about {name}", turn, np.zeros(3)


def _stands_out(inside: Array, around: Array) -> bool:
    """By more than noise could, given how few probes may be in view."""
    chance = 4 * np.sqrt(inside.var() / len(inside) + around.var() / len(around))
    return bool(inside.mean() - around.mean() > max(_LEAST_CONTRAST * inside.mean(), chance))


def _unjudged(reason: str) -> Alignment:
    return Alignment({}, (f"alignment was not checked: {reason}",))


def _misaligned(reason: str) -> UnusableScan:
    return UnusableScan(
        f"the scan is misaligned or empty: {reason}. "
        "Check its registration and its header. If it is aligned, set check_alignment: false."
    )


def _quantile(values: Array, share: float) -> float:
    """The nearest rank. np.quantile's overhead would be a tenth of a scan's whole cost."""
    return float(np.sort(values)[int(share * len(values))])
