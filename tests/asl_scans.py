"""ASL scans of the template's brain, whose true flow is known."""

import json
from functools import cache

import numpy as np
from scipy.ndimage import affine_transform, gaussian_filter

from neurofuse.preprocess.template import template
from tests.phantoms import kind, save

GREY_FLOW, WHITE_FLOW = 60, 20
PCASL = {
    "ArterialSpinLabelingType": "PCASL",
    "PostLabelingDelay": 1.8,
    "LabelingDuration": 1.8,
    "MagneticFieldStrength": 3,
    "MRAcquisitionType": "3D",
    "BackgroundSuppression": False,
    "M0Type": "Included",
    "RepetitionTimePreparation": 6,
}
ONE_PAIR = ("m0scan", "control", "label")
SHAPE = (36, 44, 24)
AFFINE = np.array([[5, 0, 0, -87.5], [0, 5, 0, -124], [0, 0, 7, -72], [0, 0, 0, 1]])


@cache
def _smooth_tissues():
    head = template()
    return [gaussian_filter(t.values, 1.3) for t in (head.grey, head.white, head.csf)]


@cache
def _still_tissues():
    return tissues(np.eye(4))


def tissues(movement=None):
    """Grey, white and CSF shares on the last axis, after the head has moved by a matrix."""
    if movement is None:
        return _still_tissues()
    to_template = np.linalg.inv(movement @ template().grey.affine) @ AFFINE
    shares = [affine_transform(t, to_template, 0, SHAPE, order=1) for t in _smooth_tissues()]
    return np.stack(shares, axis=-1).astype(float)


def signal_per_flow(delay=1.8, duration=1.8, t1=1.65, efficiency=0.85):
    """PCASL's difference over tissue M0, for 1 mL/100 g/min."""
    return 2 * efficiency * t1 * (1 - np.exp(-duration / t1)) * np.exp(-delay / t1) / 5400


def true_flow(movement=None):
    return tissues(movement) @ [GREY_FLOW, WHITE_FLOW, 0]


def volume(volume_type, per_flow=None, suppressed=False, movement=None):
    shares = tissues(movement)
    m0, flow = shares @ [1000, 820, 1150], true_flow(movement)
    control = shares @ [110, 50, 260] if suppressed else m0
    difference = m0 * flow * (signal_per_flow() if per_flow is None else per_flow)
    by_type = {"control": control, "label": control - difference, "deltam": difference}
    return (by_type | {"m0scan": m0, "cbf": flow}).get(volume_type, np.zeros(SHAPE))


def series(types=ONE_PAIR, **physics):
    return np.stack([volume(volume_type, **physics) for volume_type in types], axis=-1)


def write_image(path, voxels, fields, affine=AFFINE):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".json").write_text(json.dumps(fields))
    return save(path, voxels.astype(np.float32), affine)


def write_scan(folder, types=ONE_PAIR, voxels=None, **fields):
    """A BIDS scan of subject 01. A field given as None is left out."""
    path = folder / "sub-01" / "perf" / "sub-01_asl.nii"
    stated = {name: value for name, value in (PCASL | fields).items() if value is not None}
    write_image(path, series(types) if voxels is None else voxels, stated)
    path.with_name("sub-01_aslcontext.tsv").write_text("\n".join(["volume_type", *types]))
    return path


def opened(path, **keys):
    """The modality and the files that the workflow would give it."""
    modality = kind("asl", path, **keys)
    files = {"path": path} | ({"m0": path.parent / modality.m0} if modality.m0 else {})
    return modality, files | {r: p for r, p in modality.all_companions(files).items() if p.exists()}


def quantified(path, facts=None, **keys):
    modality, files = opened(path, **keys)
    return modality.quantify(files, facts or {})


def preprocessed(path, anatomy=None, **keys):
    modality, files = opened(path, **keys)
    return modality.preprocess(files, {}, anatomy)


def over_truth(flow, where=True):
    """Measured over true flow, well inside the brain."""
    inside = (tissues().sum(axis=-1) > 0.98) & (true_flow() > 15) & where
    return flow.cbf.values[inside].mean() / true_flow()[inside].mean()
