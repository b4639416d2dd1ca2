"""Numbered regions in the world, and the voxels that stand for them on a scan's grid."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product

import numpy as np

from neurofuse.data import Array
from neurofuse.io.grids import Grid

_POINTS_AT_ONCE = 1 << 15


@dataclass(frozen=True, eq=False)
class Regions:
    """A flat volume that holds 1 to `count` in the regions, and 0 elsewhere."""

    grid: Grid
    numbers: Array
    count: int

    @cached_property
    def voxels(self) -> Array:
        return np.flatnonzero(self.numbers)

    @cached_property
    def volumes_ml(self) -> Array:
        return self._tally(self.voxels) * self.grid.voxel_ml

    def at(self, positions: Array) -> Array:
        """The region number at each of 3 by n positions."""
        in_view, voxels = self.grid.nearest(positions)
        numbers = np.zeros(len(in_view), self.numbers.dtype)
        numbers[in_view] = self.numbers[voxels]
        return numbers

    def resampled(self, grid: Grid) -> Array:
        """The region number at the centre of each of a grid's voxels."""
        return np.concatenate([self.at(plane) for plane in grid.planes()])

    def merged(self, chosen: Array) -> "Regions":
        """One region, made of those that a boolean per region chooses."""
        return Regions(self.grid, np.append(False, chosen).astype(np.uint8)[self.numbers], 1)

    @lru_cache(maxsize=16)  # noqa: B019 (regions live as long as the process anyway)
    def on(self, grid: Grid) -> "RegionMap":
        """Give each voxel of a grid the region at its centre."""
        # Visiting voxels upright makes every sum the same to the last bit, however it is stored.
        upright, voxels = grid.upright_voxels()
        numbers = self.resampled(upright)
        voxels, numbers = voxels[numbers > 0], numbers[numbers > 0]
        return RegionMap(
            voxels[np.argsort(numbers, kind="stable")].astype(np.intp),
            np.bincount(numbers, minlength=self.count + 1)[1:],
            self._share_in_view(grid),
        )

    def _share_in_view(self, grid: Grid) -> Array:
        box = self.grid.box(self.numbers)
        spans = [np.flatnonzero(box.any(axis=others)) for others in [(1, 2), (0, 2), (0, 1)]]
        corners = np.array(list(product(*(span[[0, -1]] for span in spans)))).T
        if grid.nearest(self.grid.positions(corners))[0].all():
            return np.ones(self.count)
        seen = [grid.nearest(self.grid.centres(batch))[0] for batch in _batches(self.voxels)]
        return self._tally(self.voxels[np.concatenate(seen)]) / self._tally(self.voxels)

    def _tally(self, voxels: Array) -> Array:
        return np.bincount(self.numbers[voxels], minlength=self.count + 1)[1:]


@dataclass(frozen=True)
class RegionMap:
    """Regions on one grid."""

    voxels: Array
    """Flat indices, region after region."""
    sizes: Array
    in_view: Array
    """The share of each region that the grid's field of view holds."""

    def pick(self, volume: Array) -> Array:
        """A flat volume's value at each of `voxels`."""
        return volume.take(self.voxels, mode="wrap")  # The quickest mode. Nothing is out of range.

    def sums(self, picked: Array) -> Array:
        """Each region's total, from one value for each of `voxels`."""
        sampled, starts = self._starts
        sums = np.zeros(len(self.sizes))
        sums[sampled] = np.add.reduceat(picked, starts, dtype=float)
        return sums

    def counts(self, present: Array) -> Array:
        """How many of each region's voxels are present."""
        return self.sizes if present.all() else self.sums(present)

    def coverage(self, counts: Array) -> Array:
        """The share of each region that has data, given how many of its voxels do."""
        return self.in_view * counts / np.maximum(self.sizes, 1)

    @cached_property
    def _starts(self) -> tuple[Array, Array]:
        """The regions that have any voxel, and where in `voxels` each of them starts."""
        sampled = np.flatnonzero(self.sizes)
        return sampled, (np.cumsum(self.sizes) - self.sizes)[sampled]


def _batches(voxels: Array) -> list[Array]:
    return np.split(voxels, range(_POINTS_AT_ONCE, len(voxels), _POINTS_AT_ONCE))
