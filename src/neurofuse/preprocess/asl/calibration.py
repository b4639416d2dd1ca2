"""The M0 of blood, which turns a difference signal into flow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.data import Array, Quality
from neurofuse.errors import UnusableScan
from neurofuse.preprocess.asl.context import Context
from neurofuse.preprocess.asl.fields import Fields
from neurofuse.preprocess.asl.kinetics import PARTITION_ML_PER_G, recovered_share
from neurofuse.preprocess.asl.m0_alignment import align_m0
from neurofuse.preprocess.asl.relaxation import tissue_t1
from neurofuse.preprocess.asl.series import Subtraction, bright_voxels, read_volumes, realigned_mean
from neurofuse.preprocess.asl.settings import Quantification
from neurofuse.preprocess.interpolation import sample
from neurofuse.preprocess.volume import Volume, transformed, voxel_positions

_M0_TYPES = ("Separate", "Included", "Estimate", "Absent")
_GE_RECOVERY = 2.0
_SHORTEST_TR, _LONGEST_TR = 0.5, 60
_SMOOTHING_SIGMA_MM = 2.1
_SUPPRESSED_BELOW = 0.5
_NAME_IT = "Name the M0 image with `m0`"


@dataclass(frozen=True)
class M0File:
    path: Path
    metadata: Mapping[str, Any]
    named: bool
    """By the config, which then overrules the sidecar's M0Type."""


@dataclass(frozen=True)
class Calibration:
    blood: Array
    """On the series' grid, and NaN outside the head."""
    image: Volume | None
    """M0 as acquired, but placed on the series."""
    quality: Quality
    flags: tuple[str, ...] = ()


def read_m0_type(fields: Fields, context: Context, file: M0File | None) -> str:
    """It is refused if the data that it calls for are not there."""
    m0_type = "Separate" if file and file.named else _stated_type(fields, context, file)
    if m0_type == "Separate" and not file:
        raise UnusableScan(
            "M0Type is Separate, but no single m0scan has this scan's name or is IntendedFor it. "
            f"{_NAME_IT}."
        )
    if m0_type == "Included" and not context.of_type("m0scan"):
        raise UnusableScan(
            f"M0Type is Included, but no volume is an m0scan. {_NAME_IT}, or correct "
            "aslcontext.tsv, `volume_order`, or M0Type under the `sidecar` key."
        )
    if m0_type == "Absent":
        if not context.pairs:
            raise UnusableScan(f"M0Type is Absent, and there are no controls either. {_NAME_IT}.")
        fields.required("BackgroundSuppression")
        if fields.is_true("BackgroundSuppression"):
            raise UnusableScan(
                f"M0Type is Absent, and background-suppressed controls cannot stand in. {_NAME_IT}."
            )
    return m0_type


def _stated_type(fields: Fields, context: Context, file: M0File | None) -> str:
    if "M0Type" not in fields:
        if context.of_type("m0scan"):
            return "Included"
        if file or isinstance(fields.get("M0"), str):
            return "Separate"
        if "M0Estimate" in fields:
            return "Estimate"
        if fields.get("M0") is False:
            return "Absent"
    return fields.choice("M0Type", _M0_TYPES)


def calibrate(
    settings: Quantification,
    fields: Fields,
    context: Context,
    volumes: Sequence[Volume],
    subtraction: Subtraction,
    file: M0File | None,
) -> Calibration:
    m0_type = read_m0_type(fields, context, file)
    series, flags = subtraction.control or subtraction.difference, []
    if m0_type == "Estimate":
        estimate = fields.number("M0Estimate", 1e-9, 1e15) / settings.m0_divisor
        return Calibration(np.full(series.values.shape, estimate), None, {})
    m0_fields, chosen = fields, context.of_type("control" if m0_type == "Absent" else "m0scan")
    if file and m0_type == "Separate":
        volumes, header_flags = read_volumes(file.path)
        m0_fields, chosen = Fields(file.metadata, len(volumes)), list(range(len(volumes)))
        flags += [*header_flags, *_echo_doubts(fields, m0_fields, context)]
    m0 = series if m0_type == "Absent" else realigned_mean([volumes[volume] for volume in chosen])

    quality = {}
    # A difference image comes in one acquisition with its M0, and has little to register by.
    if m0_type == "Separate" or (m0_type == "Included" and subtraction.control):
        m0, quality["m0_shift_mm"] = _placed(m0, series)
    if settings.m0_tr or (fields.is_ge and not context.pairs):
        seconds = settings.m0_tr or _GE_RECOVERY
    else:
        seconds = _recovery_time(m0_fields, chosen, flags)
    quality["m0_recovery"] = recovered_share(seconds, tissue_t1(settings, fields))
    tissue = _smoothed_onto(m0, series) / (quality["m0_recovery"] * settings.m0_divisor)

    if subtraction.control:
        ratios = subtraction.control.values / tissue / settings.difference_divisor
        quality["control_over_m0"] = ratio = float(np.nanmedian(ratios))
        if ratio < _SUPPRESSED_BELOW and not fields.is_true("BackgroundSuppression"):
            flags.append(
                f"the controls are {ratio:.0%} as bright as M0, so they are background-suppressed "
                "though the sidecar does not say so, or M0 is scaled too high (`m0_divisor`)"
            )
    return Calibration(tissue / PARTITION_ML_PER_G, m0, quality, tuple(flags))


def _placed(m0: Volume, series: Volume) -> tuple[Volume, float]:
    """With how far that moved the head, on average."""
    if (matrix := align_m0(m0, series)) is None:
        raise UnusableScan(
            "M0 cannot be registered to the ASL series. Check that both show the same head, and "
            "aslcontext.tsv or `volume_order`."
        )
    head = transformed(m0.affine, np.argwhere(bright_voxels(m0)).T)
    shift = np.linalg.norm(transformed(matrix, head) - head, axis=0).mean()
    return Volume(m0.values, np.linalg.inv(matrix) @ m0.affine), float(shift)


def _recovery_time(fields: Fields, volumes: Sequence[int], flags: list[str]) -> float:
    for name in ("RepetitionTimePreparation", "RepetitionTime"):
        if name not in fields:
            continue
        times = np.array(fields.numbers(name, volumes), float)
        # dcm2niix gives some Siemens sequences' preparation time in milliseconds.
        times = times / 1000 if times.min() >= 1000 * _SHORTEST_TR else times
        if not _SHORTEST_TR <= times.min() <= times.max() <= _LONGEST_TR:
            flags.append(f"M0's {name} of {times[0]:g} s is impossible, and was ignored (`m0_tr`)")
        elif np.ptp(times) > 0.1:
            raise UnusableScan(
                f"the M0 volumes differ in {name}, and a recovery curve is not fitted. "
                "Keep only those with the longest."
            )
        else:
            return float(times[0])
    raise UnusableScan(
        "M0 has no usable repetition time, so how far it had recovered is unknown. Give "
        "RepetitionTimePreparation in its sidecar, or set `m0_tr`."
    )


def _echo_doubts(fields: Fields, m0_fields: Fields, context: Context) -> list[str]:
    if "EchoTime" not in fields or "EchoTime" not in m0_fields:
        return []
    own, m0 = fields.numbers("EchoTime", context.signal)[0], m0_fields.numbers("EchoTime")[0]
    if abs(own - m0) < 0.002:
        return []
    return [f"M0's echo time is {m0:g} s and the series' is {own:g} s, which is not corrected for"]


def _smoothed_onto(m0: Volume, series: Volume) -> Array:
    """Only the head takes part, so that its edge is not dimmed."""
    from scipy.ndimage import gaussian_filter

    head, sigmas = bright_voxels(m0), _SMOOTHING_SIGMA_MM / m0.grid.voxel_mm
    total = gaussian_filter(np.where(head, m0.values, 0), sigmas)
    weight = gaussian_filter(head.astype(np.float32), sigmas)
    smooth = Volume(np.where(head, total / np.maximum(weight, 1e-6), np.nan), m0.affine)
    positions = voxel_positions(series.grid).reshape(3, -1)
    return sample(smooth, positions).reshape(series.values.shape)
