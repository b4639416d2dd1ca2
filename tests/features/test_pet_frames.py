import json

import numpy as np
import pytest
from scipy.integrate import quad

from neurofuse.errors import UnusableScan
from neurofuse.features.pet_frames import frame_weights, require_attenuation_correction

TIMING = {
    "FrameTimesStart": [0, 600, 900, 1500],
    "FrameDuration": [600, 300, 600, 900],
    "InjectionStart": -1200,
}


@pytest.mark.parametrize(
    ("window", "seconds"),
    [(None, [600, 300, 600, 900]), ((30, 60), [0, 300, 600, 900]), ((29, 45), [60, 300, 600, 0])],
)
def test_frames_count_by_their_time_in_the_window_since_injection(window, seconds):
    weights, _, flags = frame_weights(TIMING, 4, window)
    np.testing.assert_allclose(weights, np.divide(seconds, sum(seconds)))
    assert not flags


@pytest.mark.parametrize(
    ("change", "window", "reason"),
    [
        ({}, (50, 70), "cover only 50%.* 20.0 to 60.0 minutes"),
        ({}, (80, 100), "cover only 0%"),
        ({"FrameDuration": [600, 300, 60, 900]}, (30, 60), "cover only 70%"),
        ({}, (50, 55), "too long"),
        ({"InjectionStart": None}, (30, 60), "needs .*InjectionStart"),
        ({"FrameDuration": [600, 900, 1500, 2400]}, None, "end times"),
        ({"FrameTimesStart": [0, 600]}, None, "FrameTimesStart lists 2"),
    ],
)
def test_faulty_timing_is_refused(change, window, reason):
    with pytest.raises(UnusableScan, match=reason):
        frame_weights(TIMING | change, 4, window)


def test_doubtful_timing_is_flagged():
    assert "could not be checked" in frame_weights({}, 1, (30, 60)).flags[0]
    assert "first minutes" in frame_weights(TIMING | {"InjectionStart": 0}, 4, None).flags[0]


@pytest.mark.parametrize(
    "nuclide", [{"TracerRadionuclide": "C11"}, {"RadionuclideHalfLife": 1221.6}]
)
def test_decay_is_undone_only_if_the_sidecar_says_it_was_not(nuclide):
    spans = zip(TIMING["FrameTimesStart"], TIMING["FrameDuration"], strict=True)
    counted = [quad(lambda t: 0.5 ** ((t + 1200) / 1221.6), s, s + d)[0] / d for s, d in spans]
    weights = frame_weights(TIMING | nuclide | {"ImageDecayCorrected": False}, 4, None).weights
    np.testing.assert_allclose(weights * counted, np.divide(TIMING["FrameDuration"], 2400))
    assert frame_weights(TIMING | nuclide, 4, None).weights.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "sidecar"),
    [
        ("sub-1_rec-nacdyn_pet.nii", {}),
        ("a.nii", {"SeriesDescription": "Brain_NAC"}),
        ("a.nii", {"AttenuationCorrection": "None"}),
    ],
)
def test_scans_without_attenuation_correction_are_refused(name, sidecar):
    require_attenuation_correction("sub-nac_rec-acdyn_pet.nii", {"SeriesDescription": "NACC FDG"})
    with pytest.raises(UnusableScan, match="no attenuation correction"):
        require_attenuation_correction(name, sidecar)


@pytest.mark.slow
def test_published_sidecars(real_data):
    def weights(dataset):
        path = max((real_data / "layouts" / "bids-examples" / dataset).rglob("*_pet.json"))
        sidecar = json.loads(path.read_text())
        return frame_weights(sidecar, len(sidecar["FrameDuration"]), (30, 60))

    assert weights("pet005").quality["minutes_since_injection"] == pytest.approx(45, abs=1)
    with pytest.raises(UnusableScan, match="end times"):
        weights("pet001")
