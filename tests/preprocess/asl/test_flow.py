import nibabel as nib
import numpy as np
import pytest

from neurofuse.errors import UnusableScan
from neurofuse.preprocess.rigid import rigid_matrix
from tests.asl_scans import (
    AFFINE,
    SHAPE,
    over_truth,
    quantified,
    series,
    signal_per_flow,
    tissues,
    true_flow,
    volume,
    write_image,
    write_scan,
)

PAIR = ("control", "label")
RIGHT = pytest.approx(1, abs=0.015)


def moved(*parameters):
    return rigid_matrix(np.array(parameters, float), np.zeros(3))


def write_m0(scan, voxels, name="sub-01_m0scan.nii", affine=AFFINE, **fields):
    fields = {"RepetitionTimePreparation": 8} | fields
    return write_image(scan.with_name(name), voxels, fields, affine)


def test_included_m0(tmp_path):
    flow = quantified(write_scan(tmp_path))
    assert (over_truth(flow), flow.flags) == (RIGHT, ())
    assert np.isnan(flow.cbf.values[0, 0, 0])


@pytest.mark.parametrize(
    ("fields", "seconds"),
    [
        ({"RepetitionTimePreparation": [2, 4, 4]}, 2),
        ({"RepetitionTimePreparation": 2000}, 2),
        ({"RepetitionTimePreparation": 0, "RepetitionTime": 3}, 3),
    ],
)
def test_m0_recovery(tmp_path, fields, seconds):
    voxels = series() * [1 - np.exp(-seconds / 1.607), 1, 1]
    assert over_truth(quantified(write_scan(tmp_path, voxels=voxels, **fields))) == RIGHT


def test_a_repetition_time_of_zero_is_never_divided_by(tmp_path):
    scan = write_scan(tmp_path, RepetitionTimePreparation=0)
    with pytest.raises(UnusableScan, match="m0_tr"):
        quantified(scan)
    assert over_truth(quantified(scan, m0_tr=6)) == RIGHT


def test_a_separate_m0_is_registered_and_has_its_own_timing(tmp_path):
    voxels = series(PAIR, suppressed=True)
    scan = write_scan(tmp_path, PAIR, voxels, M0Type="Separate", BackgroundSuppression=True)
    movement = moved(4, -5, 3, 0.05, 0, -0.06)
    m0 = volume("m0scan", movement=movement) * (1 - np.exp(-2 / 1.607))
    write_m0(scan, m0, RepetitionTimePreparation=2)
    flow = quantified(scan, sidecar={"RepetitionTimePreparation": 4, "LabelingEfficiency": 0.85})
    assert over_truth(flow) == RIGHT
    assert flow.reference.affine == pytest.approx(np.linalg.inv(movement) @ AFFINE, abs=0.7)


def test_a_named_m0_overrules_the_sidecar(tmp_path):
    scan = write_scan(tmp_path, PAIR, M0Type="Absent", EchoTime=0.01)
    flipped = AFFINE @ [[-1, 0, 0, SHAPE[0] - 1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    write_m0(scan, 10 * series(["m0scan"] * 2)[::-1], "pd.nii", flipped, EchoTime=0.02)
    flow = quantified(scan, m0="pd.nii", m0_divisor=10)
    assert (over_truth(flow), flow.m0_type) == (RIGHT, "Separate")
    assert "echo time" in flow.flags[0]


def test_controls_stand_in_for_an_absent_m0(tmp_path):
    assert over_truth(quantified(write_scan(tmp_path, PAIR, M0Type="Absent"))) == RIGHT


def test_an_estimate_is_the_m0_of_blood(tmp_path):
    voxels = true_flow() * signal_per_flow() * 900
    scan = write_scan(tmp_path, ["deltam"], voxels, M0Type="Estimate", M0Estimate=1000)
    assert quantified(scan).cbf.values == pytest.approx(true_flow(), rel=1e-4)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"M0Type": "Separate"}, "no single m0scan"),
        ({"M0Type": "Included"}, "no volume is an m0scan"),
        ({"M0Type": "Estimate"}, "no M0Estimate"),
        ({"M0Type": None}, "no M0Type"),
        ({"M0Type": "Absent", "BackgroundSuppression": True}, "cannot stand in"),
        ({"M0Type": "Absent", "BackgroundSuppression": None}, "no BackgroundSuppression"),
        ({"MRAcquisitionType": "2D"}, "no SliceTiming"),
        ({"MRAcquisitionType": "2D", "SliceTiming": [0, 0.1]}, "each of 24 slices"),
        ({"MagneticFieldStrength": 9.4}, "`blood_t1`"),
        ({"Units": "mL/100g/min"}, "already a CBF map"),
    ],
)
def test_refusals(tmp_path, fields, reason):
    with pytest.raises(UnusableScan, match=reason):
        quantified(write_scan(tmp_path, PAIR, **fields))


@pytest.mark.parametrize("blank", [[0], [1], [1, 2]])
def test_blank_volumes_are_refused(tmp_path, blank):
    voxels = series()
    voxels[..., blank] = 0
    with pytest.raises(UnusableScan, match=r"empty|differ in brightness"):
        quantified(write_scan(tmp_path, voxels=voxels))


def test_ge_difference_and_m0(tmp_path):
    types = ("deltam", "m0scan")
    voxels = series(types) * [32 * 3, 1 - np.exp(-2 / 1.607)]
    scan = write_scan(tmp_path, types, voxels, Manufacturer="GE MEDICAL SYSTEMS")
    assert over_truth(quantified(scan, difference_divisor=96)) == RIGHT


def test_scaled_integers_equal_floats(tmp_path):
    voxels, m0 = np.round(series(PAIR) * 20) / 20 + 10, np.round(volume("m0scan") * 2) / 2 + 10
    scan = write_scan(tmp_path, PAIR, voxels, M0Type="Separate")
    stored = {scan: (voxels, 0.05), write_m0(scan, m0): (m0, 0.5)}
    from_floats = quantified(scan).cbf.values
    for path, (values, slope) in stored.items():
        image = nib.Nifti1Image(np.round((values - 10) / slope).astype(np.int16), AFFINE)
        image.header.set_slope_inter(slope, 10)
        image.to_filename(path)
    assert quantified(scan).cbf.values == pytest.approx(from_floats, abs=0.05, nan_ok=True)


@pytest.mark.parametrize("direction", ["k", "k-", "j"])
def test_each_slice_has_its_own_delay(tmp_path, direction):
    axis = "ijk".index(direction[0])
    slices, times = np.indices(SHAPE)[axis], np.linspace(0, 1, SHAPE[axis])
    scan = write_scan(
        tmp_path,
        voxels=series(per_flow=signal_per_flow(delay=1.8 + times[slices])),
        MRAcquisitionType="2D",
        SliceTiming=list(times[::-1] if "-" in direction else times),
        SliceEncodingDirection=direction,
    )
    flow, early = quantified(scan), slices < SHAPE[axis] / 2
    assert [over_truth(flow, early), over_truth(flow, ~early)] == [pytest.approx(1, abs=0.02)] * 2


@pytest.mark.parametrize(("tesla", "t1"), [(1.494, 1.35), (2.89, 1.65), (7, 2.087)])
def test_field_strength(tmp_path, tesla, t1):
    voxels = series(per_flow=signal_per_flow(t1=t1))
    scan = write_scan(tmp_path, voxels=voxels, MagneticFieldStrength=tesla)
    assert over_truth(quantified(scan)) == RIGHT


@pytest.mark.parametrize(("fraction", "given"), [(0.28, 0.28), (0.42, 42), (0.35, np.nan)])
def test_equal_flow_reads_equal_at_any_hematocrit(tmp_path, fraction, given):
    voxels = series(per_flow=signal_per_flow(t1=1 / (0.52 * fraction + 0.38)))
    scan = write_scan(tmp_path, voxels=voxels)
    flow = quantified(scan, {"hematocrit": given}, hematocrit="hct", hematocrit_fallback=35)
    assert over_truth(flow) == RIGHT
    assert flow.quality["hematocrit_source"] == ("fallback" if np.isnan(given) else "table")


@pytest.mark.parametrize(
    ("given", "tesla", "reason"),
    [(np.nan, 3, "hematocrit_fallback"), (13.5, 3, "implausible"), (0.4, 1.5, "3 T only")],
)
def test_unusable_hematocrit(tmp_path, given, tesla, reason):
    scan = write_scan(tmp_path, MagneticFieldStrength=tesla)
    with pytest.raises(UnusableScan, match=reason):
        quantified(scan, {"hematocrit": given}, hematocrit="hct")


def test_a_map_is_never_quantified_twice(tmp_path):
    scan = write_scan(tmp_path, ("m0scan", "cbf"))
    assert over_truth(quantified(scan)) == pytest.approx(1)
    with pytest.raises(UnusableScan, match="finished CBF map"):
        quantified(scan, {"hematocrit": 0.4}, hematocrit="hct")
    assert over_truth(quantified(write_scan(tmp_path, ("m0scan", "deltam", "cbf")))) == RIGHT


def test_odd_and_spoiled_volumes_are_dropped_and_reported(tmp_path):
    types = ["m0scan", *["label", "control"] * 14, "label"]
    voxels = series(types)
    voxels[..., 3] = 0
    voxels[..., 8] *= 1.1
    flow = quantified(write_scan(tmp_path, types, voxels))
    assert (over_truth(flow), flow.quality["pairs"]) == (RIGHT, 12)
    assert "volume 30 (label)" in flow.flags[0]
    assert "outlying: pair 2, 4" in flow.flags[1]


def test_an_order_that_changes_midway_is_noticed(tmp_path):
    voxels = series(["m0scan", *PAIR * 3, *PAIR[::-1] * 3])
    flow = quantified(write_scan(tmp_path, ["m0scan", *PAIR * 6], voxels))
    assert "3 of 6 pairs have the opposite sign" in flow.flags[0]


def test_motion_is_corrected(tmp_path):
    types = ["m0scan", *PAIR * 8]
    drift = np.linspace(-1, 1, len(types))[:, None] * [2, -1.5, 1, 0.01, 0, 0.02]
    volumes = [volume(t, movement=moved(*row)) for t, row in zip(types, drift, strict=True)]
    flow = quantified(write_scan(tmp_path, types, np.stack(volumes, axis=-1)))
    still = np.mean(np.subtract(volumes[1::2], volumes[2::2]), axis=0)
    brain = tissues().sum(axis=-1) > 0.9
    uncorrected = still[brain] / volume("m0scan")[brain] / signal_per_flow()
    errors = [np.std(cbf - true_flow()[brain]) for cbf in (flow.cbf.values[brain], uncorrected)]
    assert errors[0] < errors[1] / 3
    assert over_truth(flow) == pytest.approx(1, abs=0.03)
    assert flow.quality["mean_fd"] == pytest.approx(6 / 8, rel=0.15)
