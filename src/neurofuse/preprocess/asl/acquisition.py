"""How an ASL series was labelled and read out, from its sidecar."""

import re
from collections.abc import Sequence

import numpy as np

from neurofuse.data import Array
from neurofuse.errors import UnusableScan, listing
from neurofuse.io.slices import DIRECTIONS, along_slices, slice_axis
from neurofuse.preprocess.asl.fields import Fields
from neurofuse.preprocess.asl.kinetics import (
    EFFICIENCY,
    EFFICIENCY_PER_SUPPRESSION_PULSE,
    Labelling,
)

_USUAL_PULSES = 2
_FIT_ELSEWHERE = "Fit it with a kinetic model elsewhere, and give the maps as `kind: cbf`."
_VARYING = {
    "PostLabelingDelay": "multi-delay",
    "LabelingDuration": "multi-delay",
    "EchoTime": "multi-echo",
}


def read_labelling(fields: Fields, volumes: Sequence[int]) -> tuple[Labelling, tuple[str, ...]]:
    """Of these volumes, with a flag for anything that had to be assumed."""
    _refuse_varying(fields, volumes)
    scheme = fields.choice("ArterialSpinLabelingType", EFFICIENCY)
    delay = fields.number("PostLabelingDelay", 0.05, 6, volumes)
    if scheme == "PASL":
        duration = _cut_off(fields, delay)
    else:
        duration = fields.number("LabelingDuration", 0.1, 6, volumes)
    if "LabelingEfficiency" in fields:
        return Labelling(scheme, delay, duration, fields.number("LabelingEfficiency", 0.1, 1)), ()
    pulses, flags = _suppression_pulses(fields)
    efficiency = EFFICIENCY[scheme] * EFFICIENCY_PER_SUPPRESSION_PULSE**pulses
    return Labelling(scheme, delay, duration, efficiency), flags


def read_slice_times(fields: Fields, shape: Sequence[int]) -> Array:
    """How long after the nominal delay each voxel was read. It broadcasts to `shape`."""
    implied_2d = "SliceTiming" in fields and "MRAcquisitionType" not in fields
    if not implied_2d and fields.choice("MRAcquisitionType", ("2D", "3D")) == "3D":
        return np.zeros((1, 1, 1))
    direction = "k"
    if "SliceEncodingDirection" in fields:
        direction = fields.choice("SliceEncodingDirection", DIRECTIONS)
    axis = slice_axis(direction)
    times = np.array(fields.numbers("SliceTiming"), float)
    if len(times) != shape[axis] or not ((times >= 0) & (times < 4)).all():
        raise fields.invalid("SliceTiming", f"0 to 4 seconds for each of {shape[axis]} slices")
    return along_slices(times, direction)


def _refuse_varying(fields: Fields, volumes: Sequence[int]) -> None:
    if fields.is_true("LookLocker"):
        raise UnusableScan(f"Look-Locker (multi-delay) ASL is not supported. {_FIT_ELSEWHERE}")
    for name, sort in _VARYING.items():
        if name not in fields:
            continue
        # Some converters list the delays once each, and not by volume. M0's zero is no delay.
        by_volume = len(fields.numbers(name)) == fields.n_volumes
        values = fields.numbers(name, volumes) if by_volume else filter(None, fields.numbers(name))
        if len(distinct := sorted({round(value, 3) for value in values})) > 1:
            raise UnusableScan(
                f"{sort} ASL is not supported: {name} takes the values {listing(distinct)}. "
                + _FIT_ELSEWHERE
            )


def _cut_off(fields: Fields, inversion_time: float) -> float:
    if "BolusCutOffFlag" in fields and not fields.is_true("BolusCutOffFlag"):
        raise UnusableScan(
            "PASL without a bolus cut-off (BolusCutOffFlag is false) cannot be quantified from one "
            "delay. If it had one, say so under the config's `sidecar` key."
        )
    # The first QUIPSS saturates the imaged slab, so that the bolus starts at the cut-off time.
    if re.fullmatch(r"QUIPSS[\W_]?[I1]?", str(fields.get("BolusCutOffTechnique")), re.IGNORECASE):
        raise fields.invalid("BolusCutOffTechnique", "QUIPSSII, Q2TIPS or the like")
    return fields.number("BolusCutOffDelayTime", 0.1, inversion_time)


def _suppression_pulses(fields: Fields) -> tuple[float, tuple[str, ...]]:
    if "BackgroundSuppression" not in fields:
        return 0, (
            "the sidecar has no BackgroundSuppression, so none was assumed: each pulse would make "
            "CBF 5% too low. Give it under the `sidecar` key",
        )
    if not fields.is_true("BackgroundSuppression"):
        return 0, ()
    if "BackgroundSuppressionNumberPulses" in fields:
        return fields.number("BackgroundSuppressionNumberPulses", 0, 12), ()
    if "BackgroundSuppressionPulseTime" in fields:
        return len(fields.numbers("BackgroundSuppressionPulseTime")), ()
    return _USUAL_PULSES, (
        f"the sidecar has no BackgroundSuppressionNumberPulses, so {_USUAL_PULSES} were assumed: "
        "each changes CBF by 5%. Give it under the `sidecar` key",
    )
