"""Shifting each slice in time, so that a whole volume stands for one moment."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, repeat
from typing import Any

import numpy as np

from neurofuse.data import Array
from neurofuse.errors import UnusableScan
from neurofuse.io.slices import DIRECTIONS, along_slices, slice_axis
from neurofuse.preprocess.volume import Volume

_REACH = 4
"""Volumes on each side of the Lanczos kernel."""


def slice_lags(sidecar: Mapping[str, Any], shape: tuple[int, ...], tr: float) -> Array:
    """Each slice's time after mid-acquisition, in TRs, shaped to broadcast over a volume."""
    remedy = "Correct it, or set slice_timing: false."
    if (direction := sidecar.get("SliceEncodingDirection", "k")) not in DIRECTIONS:
        raise UnusableScan(f"SliceEncodingDirection is {direction!r}, not i, j or k. {remedy}")
    axis, times = slice_axis(direction), sidecar["SliceTiming"]
    if not isinstance(times, list) or not all(type(time) in (int, float) for time in times):
        raise UnusableScan(f"SliceTiming must list a number of seconds for each slice. {remedy}")
    if len(times) != shape[axis]:
        raise UnusableScan(
            f"SliceTiming lists {len(times)} slices, but the scan has {shape[axis]} along "
            f"{direction[0]}. {remedy}"
        )
    if not all(0 <= time <= tr for time in times):
        raise UnusableScan(
            f"SliceTiming runs from {min(times):g} to {max(times):g}, which is not within a TR of "
            f"{tr:g}. Both must be in seconds. {remedy}"
        )
    seconds = along_slices(np.array(times), direction)
    return (seconds - (seconds.min() + seconds.max()) / 2) / tr


def retimed(volumes: Iterable[Volume], lags: Array) -> Iterator[tuple[Volume, Volume]]:
    """Each volume as it was and at mid-acquisition. Only a few are held at a time."""
    distances = np.add.outer(np.arange(-_REACH, _REACH + 1), lags)
    kernel = np.sinc(distances) * np.sinc(distances / _REACH) * (np.abs(distances) < _REACH)
    kernel = (kernel / kernel.sum(axis=0)).astype(np.float32)
    padded = _padded(volumes)
    held = list(islice(padded, 2 * _REACH))
    for newest in padded:
        held = [*held[-2 * _REACH :], newest]
        values = np.zeros_like(newest.values)
        for weights, volume in zip(kernel, held, strict=True):
            values += weights * volume.values
        yield held[_REACH], Volume(values, newest.affine)


def _padded(volumes: Iterable[Volume]) -> Iterator[Volume]:
    """With the first and the last repeated."""
    last = None
    for volume in volumes:
        yield from repeat(volume, 1 if last else _REACH + 1)
        last = volume
    if last:
        yield from repeat(last, _REACH)
