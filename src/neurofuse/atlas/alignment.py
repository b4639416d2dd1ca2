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
    core: slice
    """The lattice starts with the brain's core, then its outer centimetre, then what is around."""
    brain: slice
    around: slice
    in_atlas: Array
    """1 at the lattice points that lie in a region."""
    plane: Array
    """The axial plane of each point in the brain."""
    could_hold_brain: bool

    def judge(self, values: Array) -> Alignment:
        """Raise UnusableScan unless the values at `voxels` look like a brain in the right place."""
        values = values.astype(np.float32)
        values[~np.isfinite(values)] = 0
        values, anywhere = values[: len(self.in_atlas)], values[len(self.in_atlas) :]
        if self.core.stop < _LEAST_PROBES and self.could_hold_brain:
            raise _misaligned("its field of view misses the atlas")
        if min(self.core.stop, len(values[self.around])) < _LEAST_PROBES:
            return _unjudged("the field of view holds too little of the brain and its edge")
        if np.sign(values[self.brain]).sum() < 0:  # Perfusion, with label and control swapped.
            values = -values
        if not (inside := values[self.brain][values[self.brain] > 0]).size:
            raise _misaligned("it has no signal within the atlas")
        middle, tissue = _quantiles(inside, 0.5, 0.75)
        background = max(*_quantiles(values[self.around], 0.5), 0)
        # Mild noise on a flat image lifts the upper quartile, but not the middle.
        lifted = middle - background > _LEAST_CONTRAST / 2 * tissue
        if tissue - background > (_LEAST_CONTRAST if lifted else _MILD_NOISE) * tissue:
            return self._judge_contrast((values - background) / (tissue - background), values != 0)
        dim, brightest = _quantiles(anywhere, 0.25, 0.98)
        if max(background, brightest) > 2 * tissue or (values == 0).mean() > 0.1:
            raise _misaligned("it has as much signal outside the atlas as within")
        if dim < tissue / 2 < _quantiles(values, 0.05)[0]:
            raise _misaligned("its brain is far larger than the atlas")
        return _unjudged("nothing stands out from the background")

    def _judge_contrast(self, relative: Array, has_data: Array) -> Alignment:
        """`relative` is 0 in the background and 1 in tissue."""
        signal = (relative / _FULL_SIGNAL).clip(0, 1)
        gains = self._gains(relative, signal, has_data.astype(np.float32))
        misfit, rim = float(gains.max()), self._rim(signal[self.brain], has_data[self.brain])
        quality = {"overlap": float(signal[self.brain].mean()), "misfit": misfit, "rim": rim}
        if signal @ self.in_atlas >= _CONFINED * signal.sum():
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
        bright = ((relative - _EDGE) / _EDGE_SOFTNESS).clip(-1, 1) * has_data
        bright[self.brain] = np.maximum(bright[self.brain], 0)
        held = self.in_pose @ bright
        # For scalp or noise: all signal counts, less the most that the extra voxels could hold.
        seen = self.in_pose @ has_data
        net = self.in_pose @ signal - np.maximum(seen - seen[0], 0)
        return np.maximum(*((fit - fit[0]) / max(fit.max(), 1) for fit in (held, net)))

    def _rim(self, signal: Array, has_data: Array) -> float:
        """The signal in the brain's outer centimetre over that in its core, in scanned planes."""
        empty = np.bincount(self.plane[~has_data], minlength=len(self._plane_sizes))
        scanned = (empty < self._plane_sizes * 2 / 3)[self.plane]
        core, rim = (
            signal[part][scanned[part]] for part in (self.core, slice(self.core.stop, None))
        )
        return float(rim.mean() / core.mean()) if rim.size and core.any() else np.nan

    @cached_property
    def _plane_sizes(self) -> Array:
        return np.bincount(self.plane)


@lru_cache(maxsize=16)
def probes_for(atlas: Atlas, space: str, grid: Grid) -> Probes:
    outline = outline_of(whole_brain_atlas(atlas, space).regions)
    positions, in_pose, poses = _posed(outline)
    in_view, voxels = grid.nearest(positions)
    positions = positions[:, in_view]
    n_core, n_brain, n_near = (np.count_nonzero(part.at(positions)) for part in outline.nested)
    anywhere = grid.upright_voxels()[1][:: 1 + grid.size // _PROBES_ANYWHERE]
    return Probes(
        voxels=np.append(voxels, anywhere),
        in_pose=in_pose.compress(in_view, axis=1).astype(np.float32),
        poses=poses,
        core=slice(n_core),
        brain=slice(n_brain),
        around=slice(n_brain, n_near),
        in_atlas=(atlas.regions.at(grid.centres(voxels)) > 0).astype(np.float32),
        plane=np.unique(positions[2, :n_brain], return_inverse=True)[1],
        could_hold_brain=grid.size * grid.voxel_ml > outline.brain.volumes_ml[0],
    )


@lru_cache(maxsize=8)
def _posed(outline: Outline) -> tuple[Array, Array, tuple[str, ...]]:
    """The lattice from the core outwards, which of its points each pose holds, and the poses."""
    grid = outline.brain.grid
    axes = [np.arange(0, length, _PROBE_SPACING_STEPS) for length in grid.shape]
    positions = grid.positions(np.reshape(np.meshgrid(*axes, indexing="ij"), (3, -1)))
    depth = np.sum([part.at(positions) for part in outline.nested], axis=0)
    positions = positions[:, np.argsort(-depth, kind="stable")]
    centre = grid.centres(outline.brain.voxels).mean(axis=1, keepdims=True)
    poses, in_pose = [], []
    for pose, turn, shift in _poses(grid.voxel_mm[0]):
        poses.append(pose)
        in_pose.append(outline.brain.at(turn.T @ (positions - centre - shift[:, None]) + centre))
    used = np.any(in_pose, axis=0)
    return positions[:, used], np.array(in_pose)[:, used], tuple(poses)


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
    (within, doubt), (without, other_doubt) = map(_mean_and_its_variance, (inside, around))
    return within - without > max(_LEAST_CONTRAST * within, 4 * (doubt + other_doubt) ** 0.5)


def _mean_and_its_variance(values: Array) -> tuple[float, float]:
    mean = float(values.sum()) / len(values)
    deviations = values - mean
    return mean, float(deviations @ deviations) / len(values) ** 2


def _unjudged(reason: str) -> Alignment:
    return Alignment({}, (f"alignment was not checked: {reason}",))


def _misaligned(reason: str) -> UnusableScan:
    return UnusableScan(
        f"the scan is misaligned or empty: {reason}. "
        "Check its registration and its header. If it is aligned, set check_alignment: false."
    )


def _quantiles(values: Array, *shares: float) -> list[float]:
    """The nearest ranks. np.quantile's overhead would be a tenth of a scan's whole cost."""
    ordered = np.sort(values)
    return [float(ordered[int(share * len(values))]) for share in shares]
