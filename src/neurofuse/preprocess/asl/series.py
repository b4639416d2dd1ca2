"""The volumes of an ASL series, realigned and averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neurofuse.data import Array, Quality
from neurofuse.errors import UnusableScan, listing
from neurofuse.io.images import open_image
from neurofuse.preprocess.asl.context import Context
from neurofuse.preprocess.motion import Realigner
from neurofuse.preprocess.rigid import framewise_displacement, rigid_matrix
from neurofuse.preprocess.volume import Volume, transformed, volumes_of, voxel_positions

_MOST_VALUES = 250_000_000
_FEWEST_TO_COMPARE = 4
_OUTLIER_DEVIATIONS = 7
_MOST_OPPOSED = 0.25
_MOST_BRIGHTNESS_RATIO = 2
_RESTLESS_MM = 1


@dataclass(frozen=True)
class Subtraction:
    difference: Volume
    """The mean of control minus label, times the gain of the slice that each was acquired in."""
    control: Volume | None
    """Their mean, on the same grid. A series of difference images has none."""
    quality: Quality
    flags: tuple[str, ...] = ()


def read_volumes(path: Path) -> tuple[list[Volume], tuple[str, ...]]:
    """With NaN for missing, and any doubt about the header."""
    image = open_image(path)
    if image.grid.size * image.n_volumes > _MOST_VALUES:
        raise UnusableScan(f"{path.name} is too large for ASL. Check that it is the right file.")
    volumes = list(volumes_of(image))
    for volume in volumes:
        volume.values[np.isinf(volume.values)] = np.nan
    return volumes, image.flags


def plain_mean(volumes: Sequence[Volume]) -> Volume:
    return Volume(np.mean([volume.values for volume in volumes], axis=0), volumes[0].affine)


def realigned_mean(volumes: Sequence[Volume]) -> Volume:
    if len(volumes) == 1:
        return volumes[0]
    matrices = Realigner(volumes[0]).follow(volumes)
    moved = [_moved(volume, matrix) for volume, matrix in zip(volumes, matrices, strict=True)]
    return Volume(_mean_in_view(moved), volumes[0].affine)


def bright_voxels(volume: Volume) -> Array:
    """Roughly the head, including its dim middle under a surface coil."""
    values = np.nan_to_num(volume.values)
    if not (above := values[values > max(0, values.mean())]).size:
        raise UnusableScan(
            "the ASL series or its M0 is empty or uniform. Check that the paths name the right "
            "files, and aslcontext.tsv or `volume_order`."
        )
    return values > 0.2 * np.median(above)


def subtract(volumes: Sequence[Volume], context: Context, gain: Array) -> Subtraction:
    """`gain` broadcasts to a volume."""
    affine = volumes[0].affine
    if not context.pairs:  # Difference images are too noisy to realign.
        mean = plain_mean([volumes[volume] for volume in context.signal])
        return Subtraction(Volume(mean.values * gain, affine), None, {})
    paired = context.paired
    reference = Volume(np.median([volumes[v].values for v in paired[:15]], axis=0), affine)
    head = bright_voxels(reference)
    matrices, displacements = _motion(reference, volumes, context)
    gains = Volume(np.broadcast_to(gain, head.shape).astype(np.float32), affine)
    positions = voxel_positions(reference.grid)
    controls, differences = [], []
    for control, label in context.pairs:
        controls.append(_moved(volumes[control], matrices[control]))
        # Scaling the volumes themselves would leave static tissue behind wherever the head moved.
        acquired = gains.at(transformed(matrices[control], positions)) if gain.size > 1 else gain
        differences.append((controls[-1] - _moved(volumes[label], matrices[label])) * acquired)
    brightness = np.array(
        [[_mean_over(head, volumes[v].values) for v in pair] for pair in context.pairs]
    )
    signals = np.array([_mean_over(head, difference) for difference in differences])
    kept = _sound_pairs(brightness, signals)
    quality = {
        "pairs": float(kept.sum()),
        "pairs_dropped": float((~kept).sum()),
        "mean_fd": float(displacements.mean()),
        "max_fd": float(displacements.max()),
    }
    difference, mean_control = (
        Volume(_mean_in_view([stack[pair] for pair in np.flatnonzero(kept)]), affine)
        for stack in (differences, controls)
    )
    flags = _doubts(context, kept, signals, quality["mean_fd"])
    return Subtraction(difference, mean_control, quality, flags)


def _motion(
    reference: Volume, volumes: Sequence[Volume], context: Context
) -> tuple[dict[int, Array], Array]:
    """A matrix for each paired volume, and the framewise displacements between them."""
    realigner, paired = Realigner(reference), context.paired
    parameters = realigner.parameters(realigner.follow(volumes[volume] for volume in paired))
    is_label = np.array([context.types[volume] == "label" for volume in paired], float)
    steps, switches = np.diff(parameters, axis=0), np.diff(is_label)
    if min((switches > 0).sum(), (switches < 0).sum()) >= _FEWEST_TO_COMPARE:
        # The label itself looks like a small movement, and undoing that would distort the signal.
        # A drift is the same in both directions, so it cancels here.
        zigzag = (np.median(steps[switches > 0], 0) - np.median(steps[switches < 0], 0)) / 2
        parameters -= np.outer(is_label - 0.5, zigzag)
    matrices = [rigid_matrix(row, realigner.centre) for row in parameters]
    return dict(zip(paired, matrices, strict=True)), framewise_displacement(parameters)[1:]


def _moved(volume: Volume, matrix: Array) -> Array:
    """Cubic, as linear interpolation blurs a moved volume by far more than the label changes it."""
    positions = transformed(matrix, voxel_positions(volume.grid))
    values = Volume(np.nan_to_num(volume.values), volume.affine).at(positions, order=3)
    if (missing := np.isnan(volume.values)).any():
        values[Volume(missing.astype(np.float32), volume.affine).at(positions) > 0.01] = np.nan
    return values


def _mean_over(head: Array, values: Array) -> float:
    return float(np.nan_to_num(values[head]).mean())


def _mean_in_view(stack: Sequence[Array]) -> Array:
    """NaN where most of them are."""
    counts = sum(np.isfinite(values).astype(np.float32) for values in stack)
    total = sum(np.nan_to_num(values) for values in stack)
    return np.where(counts > len(stack) / 2, total / np.maximum(counts, 1), np.nan)


def _sound_pairs(brightness: Array, signals: Array) -> Array:
    """All but those with a blank or foreign volume, or a signal grossly unlike the others'."""
    kept = brightness.max(axis=1) < _MOST_BRIGHTNESS_RATIO * brightness.min(axis=1)
    if kept.sum() <= len(kept) / 2:
        raise UnusableScan(
            "control and label differ in brightness by far more than labelling can explain, so the "
            "volumes are not in the stated order. Correct aslcontext.tsv or `volume_order`."
        )
    if kept.sum() >= _FEWEST_TO_COMPARE:
        errors = np.abs(signals - (usual := np.median(signals[kept])))
        kept &= errors <= max(abs(usual), _OUTLIER_DEVIATIONS * np.median(errors[kept]))
    return kept


def _doubts(context: Context, kept: Array, signals: Array, mean_fd: float) -> tuple[str, ...]:
    flags = []
    if alone := [f"{volume + 1} ({context.types[volume]})" for volume in context.unpaired]:
        flags.append(f"dropped for want of a partner: volume {listing(alone, 4)}")
    if not kept.all():
        flags.append(f"dropped as outlying: pair {listing(np.flatnonzero(~kept) + 1, 4)}")
    opposed = min((signals[kept] > 0).sum(), (signals[kept] < 0).sum())
    if opposed > _MOST_OPPOSED * kept.sum():
        flags.append(
            f"{opposed} of {kept.sum()} pairs have the opposite sign: the scan is very noisy, or a "
            "lost volume changed the order midway"
        )
    if mean_fd > _RESTLESS_MM:
        flags.append(f"much motion: a mean framewise displacement of {mean_fd:.1f} mm")
    return tuple(flags)
