"""One ASL scan as a map of CBF: first in its own space, then in the template's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.data import Array, Quality
from neurofuse.errors import UnusableScan
from neurofuse.preprocess.asl.acquisition import read_labelling, read_slice_times
from neurofuse.preprocess.asl.calibration import M0File, calibrate, read_m0_type
from neurofuse.preprocess.asl.context import Context, read_context
from neurofuse.preprocess.asl.fields import Fields
from neurofuse.preprocess.asl.plausibility import judge_flow
from neurofuse.preprocess.asl.relaxation import blood_t1
from neurofuse.preprocess.asl.series import plain_mean, read_volumes, subtract
from neurofuse.preprocess.asl.settings import Quantification
from neurofuse.preprocess.coregistration import coregister
from neurofuse.preprocess.interpolation import sample
from neurofuse.preprocess.results import Anatomy, Preprocessed
from neurofuse.preprocess.template import template, template_grid
from neurofuse.preprocess.volume import Volume, voxel_positions

_TEMPLATE_MM = 2


@dataclass(frozen=True)
class Flow:
    cbf: Volume
    """mL/100 g/min, in the scan's own space."""
    reference: Volume
    """The image that shows the anatomy best."""
    m0_type: str | None
    """None for a map that the scan already held."""
    from_difference: bool
    quality: Quality
    flags: tuple[str, ...]


def quantify(
    settings: Quantification,
    path: Path,
    metadata: Mapping[str, Any],
    context_table: Path | None = None,
    m0: M0File | None = None,
    hematocrit: float = math.nan,
) -> Flow:
    volumes, flags = read_volumes(path)
    fields = Fields(metadata, len(volumes))
    context = read_context(context_table, settings.volume_order, len(volumes))
    if not context.signal:
        return _finished_map(settings, volumes, context, flags)
    if "100" in str(fields.get("Units")) and not context.of_type("cbf"):
        raise UnusableScan(
            f"the scan's Units are {fields.get('Units')}, so it is already a CBF map. "
            "Use `kind: cbf`."
        )
    labelling, assumed = read_labelling(fields, context.signal)
    t1, blood = blood_t1(settings, fields, hematocrit)
    gain = labelling.flow_per_signal(t1, read_slice_times(fields, volumes[0].values.shape))
    m0_type = read_m0_type(fields, context, m0)

    subtraction = subtract(volumes, context, gain / settings.difference_divisor)
    calibration = calibrate(settings, fields, context, volumes, subtraction, m0)
    cbf = Volume(subtraction.difference.values / calibration.blood, volumes[0].affine)
    constants = {"m0_type": m0_type, "blood_t1": t1, "efficiency": labelling.efficiency}
    return Flow(
        cbf,
        calibration.image or subtraction.control or cbf,
        m0_type,
        not context.pairs,
        {**constants, **blood, **subtraction.quality, **calibration.quality},
        flags + assumed + subtraction.flags + calibration.flags,
    )


def _finished_map(
    settings: Quantification, volumes: Sequence[Volume], context: Context, flags: tuple[str, ...]
) -> Flow:
    if settings.hematocrit or settings.blood_t1:
        raise UnusableScan(
            "the scan holds only a finished CBF map, whose T1 of blood cannot be changed. "
            "Give the raw series, or remove `hematocrit` and `blood_t1`."
        )
    cbf = plain_mean([volumes[volume] for volume in context.of_type("cbf")])
    cbf.values[cbf.values == 0] = np.nan
    flags += ("its cbf volumes were used as they are, and not quantified again",)
    return Flow(cbf, cbf, None, False, {"m0_type": "none"}, flags)


def in_template_space(flow: Flow, anatomy: Anatomy | None) -> Preprocessed:
    placement, quality, flags = coregister(flow.reference, anatomy)
    grid = template_grid(_TEMPLATE_MM)
    positions = voxel_positions(grid).reshape(3, -1)
    brain = sample(template().brain, positions) > 0.5
    positions = positions[:, brain]

    def as_map(values: Array) -> Volume:
        filled = np.full(len(brain), np.nan, np.float32)
        filled[brain] = values
        return Volume(filled.reshape(grid.shape), grid.affine)

    cbf = sample(flow.cbf, placement.to_scan(positions))
    if np.isnan(cbf).all():
        raise UnusableScan("the ASL series holds no data in the brain. Check that it is whole.")
    whole_brain = float(np.nanmean(cbf))
    flags += judge_flow(whole_brain, flow.m0_type, flow.from_difference)
    return Preprocessed(
        {"path": as_map(cbf), "grey": as_map(sample((anatomy or template()).grey, positions))},
        flow.reference,
        placement,
        {**flow.quality, **quality, "whole_brain_cbf": whole_brain},
        flow.flags + flags,
        {"Units": "mL/100g/min"},
    )
