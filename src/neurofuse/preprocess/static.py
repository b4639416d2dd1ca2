"""A native PET scan or perfusion map as one template-space image."""

from collections.abc import Iterator

import numpy as np

from neurofuse.data import Array
from neurofuse.errors import UnusableScan, listing
from neurofuse.io.images import Image
from neurofuse.preprocess.coregistration import coregister
from neurofuse.preprocess.interpolation import sample
from neurofuse.preprocess.motion import Realigner
from neurofuse.preprocess.results import Anatomy, Preprocessed
from neurofuse.preprocess.rigid import displacement_mm
from neurofuse.preprocess.template import template_grid
from neurofuse.preprocess.volume import Volume, volumes_of, voxel_positions

_GRID_MM = 2
_FRAME_SIGMA_MM = 4
_MUCH_MOTION_MM = 10


def preprocess_static(image: Image, weights: Array, anatomy: Anatomy | None) -> Preprocessed:
    """The weighted sum of the realigned frames, each interpolated once."""
    frames = _Frames(image, weights)
    reference = frames.overview()
    placement, quality, flags = coregister(reference, anatomy)
    if len(frames.matrices) > 1:
        quality["frame_motion_mm"] = moved = frames.motion_mm
        if moved > _MUCH_MOTION_MM:
            flags += (f"the head moved by {moved:.0f} mm, which spoils attenuation correction",)
    grid = template_grid(_GRID_MM)
    static = Volume(frames.sum_at(placement.to_scan(voxel_positions(grid))), grid.affine)
    return Preprocessed({"path": static}, reference, placement, quality, image.flags + flags)


class _Frames:
    """The frames that count, in the space of the weightiest. They are read anew for each use."""

    def __init__(self, image: Image, weights: Array) -> None:
        self._image, self._weights = image, weights
        used = np.flatnonzero(weights)
        longest = used[weights[used] > 0.9 * weights.max()]
        # A zero in one noisy frame is a measurement. Only a zero in all of them is a mask.
        self._masked, blank = np.ones(image.grid.shape, bool), []
        for index, frame in zip(used, self._read(), strict=True):
            absent = ~np.isfinite(frame.values) | (frame.values == 0)
            self._masked &= absent
            if absent.all():
                blank.append(index + 1)
            if index == longest[len(longest) // 2]:
                self._anchor = frame
        if blank:
            where = f" in frames {listing(blank)}" if image.n_volumes > 1 else ""
            raise UnusableScan(f"{image.path.name} is empty{where}. Export it again.")
        self.matrices, self.motion_mm = np.eye(4)[None], 0.0
        if len(used) > 1:
            realigner = Realigner(self._anchor, _FRAME_SIGMA_MM)
            self.matrices = np.array([realigner.fit(frame) for frame in self._read()])
            self.motion_mm = float(displacement_mm(realigner.parameters(self.matrices)).max())

    def overview(self) -> Volume:
        """The sum on the scan's own grid, thinned if that is much finer than the template's."""
        steps = [max(1, round(_GRID_MM / mm)) for mm in self._image.grid.voxel_mm]
        kept = self._anchor.values[tuple(slice(None, None, step) for step in steps)]
        thinned = Volume(kept, self._anchor.affine @ np.diag([*steps, 1]))
        return Volume(self.sum_at(voxel_positions(thinned.grid)), thinned.affine)

    def sum_at(self, positions: Array) -> Array:
        total = np.zeros(positions[0].size, np.float32)
        weights = self._weights[self._weights > 0]
        for weight, matrix, frame in zip(weights, self.matrices, self._read(), strict=True):
            frame.values[self._masked | np.isinf(frame.values)] = np.nan
            total += weight * sample(frame, positions.reshape(3, -1), matrix)
        return total.reshape(positions.shape[1:])

    def _read(self) -> Iterator[Volume]:
        frames = zip(volumes_of(self._image), self._weights, strict=True)
        return (frame for frame, weight in frames if weight)
