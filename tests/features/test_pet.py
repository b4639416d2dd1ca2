import json

import numpy as np
import pytest
from pydantic import ValidationError

from neurofuse.errors import UnusableScan, UserError
from tests.phantoms import (
    AAL90,
    AAL116,
    aal_labels,
    kind,
    measure,
    painted,
    region,
    save,
    user_atlas,
)

UPTAKE = np.append(np.linspace(5, 7, 90), np.full(26, 4))


@pytest.fixture
def scan(tmp_path):
    """Cerebrum 5 to 7, cerebellum 4, and 2 around the pons."""
    voxels, affine = painted(UPTAKE)
    stem = voxels[18:28, 21:31, 6:14]
    stem[stem == 0] = 2
    return save(tmp_path / "pet.nii", voxels, affine, "LAS")


def frames(folder, weights, sidecar=None):
    voxels, affine = painted(1)
    if sidecar is not None:
        (folder / "pet.json").write_text(json.dumps(sidecar))
    return save(folder / "pet.nii.gz", voxels[..., None] * weights, affine)


def pooled(*names):
    return painted(UPTAKE)[0][np.any([region(name) for name in names], axis=0)].mean()


@pytest.mark.parametrize(
    ("reference", "uptake"),
    [
        ("cerebellum", 4),
        ("pons", 2),
        ("none", 1),
        ("global", pooled(*AAL116.names)),
        ("Precentral_L", 5),
        (["Precentral_L", "Vermis_6"], pooled("Precentral_L", "Vermis_6")),
        (["cerebellum", "Vermis_6", "Insula_R"], pooled("Insula_R", *AAL116.names[90:])),
    ],
)
@pytest.mark.parametrize("atlas", [AAL90, AAL116], ids=["aal90", "aal116"])
def test_references_do_not_depend_on_the_atlas(scan, atlas, reference, uptake):
    extraction = measure("pet", scan, atlas, reference=reference)
    assert extraction.values == pytest.approx(UPTAKE[: len(atlas.names)] / uptake)
    assert not extraction.flags


@pytest.mark.parametrize("inside", [1, 255, 0.8])
def test_a_mask_on_another_grid(scan, tmp_path, inside):
    mask = save(tmp_path / "mask.nii", region("Precentral_L", 2) * float(inside), aal_labels(2)[1])
    assert measure("pet", scan, reference=str(mask)).values == pytest.approx(UPTAKE[:90] / 5)


def test_a_faulty_mask_stops_the_run(tmp_path):
    masks = {
        "cannot read": tmp_path / "gone.nii",
        "is empty": save(tmp_path / "empty.nii", *painted(0)),
        "is no mask": save(tmp_path / "scan.nii", *painted(UPTAKE)),
    }
    for problem, mask in masks.items():
        with pytest.raises(UserError, match=problem) as caught:
            kind("pet", reference=str(mask)).check({"reference": mask}, AAL90)
        assert not isinstance(caught.value, UnusableScan)


def test_faulty_reference_names():
    with pytest.raises(UserError, match="Did you mean 'cerebellum'"):
        kind("pet", reference="cerebelum").check({}, AAL90)
    with pytest.raises(ValidationError, match="stand alone"):
        kind("pet", reference=["pons", "none"])


def test_bundled_references_are_refused_on_another_template(tmp_path):
    atlas = user_atlas(tmp_path, *painted(1), [(1, "brain")])
    kind("pet", reference="pons").check({}, atlas)
    with pytest.raises(UserError, match="adult MNI"):
        kind("pet", reference="pons", space="MNIInfant").check({}, atlas)


def test_the_intensity_scale_cancels(tmp_path):
    for scale in (1e-3, 1, 1e3):
        extraction = measure("pet", save(tmp_path / "a.nii", *painted(UPTAKE * scale)))
        assert extraction.values == pytest.approx(UPTAKE[:90] / 4)


def test_a_cut_reference_is_flagged_and_then_excludes(tmp_path):
    voxels, affine = painted(UPTAKE)
    heights = np.nonzero(aal_labels()[0] > 90)[2]

    def cut(share):
        lowest, shift = int(np.quantile(heights, share)) + 1, np.eye(4)
        shift[2, 3] = lowest
        return save(tmp_path / "a.nii", voxels[..., lowest:], affine @ shift)

    assert any("of the reference" in flag for flag in measure("pet", cut(0.25)).flags)
    with pytest.raises(UnusableScan, match=r"of the reference \(cerebellum\)"):
        measure("pet", cut(0.6), min_coverage=0)


def test_a_negative_reference_excludes(tmp_path):
    with pytest.raises(UnusableScan, match="no SUVR"):
        measure("pet", save(tmp_path / "a.nii", *painted(np.where(UPTAKE == 4, -1, UPTAKE))))


@pytest.mark.parametrize(
    ("weights", "sidecar", "mean", "flag"),
    [
        ([1, 2], {"FrameDuration": [100, 300]}, 1.75, None),
        ([3], None, 3, None),
        ([1, 2], None, 1.5, "weighted equally"),
        ([1, 2], {"FrameDuration": 300, "ImageDecayCorrected": False}, 1.5, "decay"),
    ],
)
def test_frames_are_averaged_by_duration(tmp_path, weights, sidecar, mean, flag):
    extraction = measure("pet", frames(tmp_path, weights, sidecar), reference="none")
    assert extraction.values == pytest.approx(np.full(90, mean))
    assert [flag in raised for raised in extraction.flags] == [True] * bool(flag)


def test_a_window_chooses_the_frames(tmp_path):
    timing = {"FrameTimesStart": [0, 600, 1200], "FrameDuration": 600, "InjectionStart": 0}
    scan = frames(tmp_path, [np.nan, 1, 2], timing)
    extraction = measure("pet", scan, reference="none", window_min=[10, 30])
    assert extraction.values == pytest.approx(np.full(90, 1.5))
    with pytest.raises(ValidationError, match="later end"):
        kind("pet", window_min=[30, 10])


@pytest.mark.parametrize("durations", [[300], [1, 2, 3], [0, 300], ["a", "b"], None])
def test_faulty_frame_durations_exclude(tmp_path, durations):
    with pytest.raises(UnusableScan, match="FrameDuration"):
        measure("pet", frames(tmp_path, [1, 2], {"FrameDuration": durations}))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reference", "low", "high"),
    [("cerebellum", 1, 1.25), ("pons", 1.3, 1.7), ("global", 0.98, 1.05)],
)
def test_the_fdg_template_gives_sensible_suvrs(real_data, reference, low, high):
    path = real_data / "atlases" / "fdg_template" / "TEMPLATE_FDGPET_100.nii.gz"
    extraction = measure("pet", path, reference=reference)
    suvr = dict(zip(AAL90.names, extraction.values, strict=True))
    assert not extraction.flags
    assert low < extraction.quality["mean_suvr"] < high
    assert suvr["Putamen_L"] > 1.2 * suvr["Hippocampus_L"]
    assert suvr["Calcarine_R"] > 1.2 * suvr["Temporal_Pole_Mid_R"]
