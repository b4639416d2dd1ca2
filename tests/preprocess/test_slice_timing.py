import numpy as np
import pytest

from neurofuse.errors import UnusableScan
from neurofuse.preprocess.slice_timing import retimed, slice_lags
from neurofuse.preprocess.volume import Volume

TIMES = [0, 1, 0.5, 1.5]


@pytest.mark.parametrize("direction", ["k", "k-", "j", "i-"])
def test_every_slice_is_brought_to_mid_acquisition(direction):
    times = np.array(TIMES[::-1] if "-" in direction else TIMES)
    taken = np.moveaxis(np.broadcast_to(times, (4, 4, 4)), 2, "ijk".index(direction[0]))
    run = [Volume(100 + np.sin(0.5 * (2 * n + taken)), np.eye(4)) for n in range(30)]
    lags = slice_lags({"SliceTiming": TIMES, "SliceEncodingDirection": direction}, (4, 4, 4), 2)
    pairs = list(retimed(iter(run), lags))
    assert all(raw is given for (raw, _), given in zip(pairs, run, strict=True))
    for n in range(4, 26):
        np.testing.assert_allclose(pairs[n][1].values, 100 + np.sin(0.5 * (2 * n + 0.75)), 1e-4)


@pytest.mark.parametrize(
    ("sidecar", "reason"),
    [
        ({"SliceTiming": TIMES[:3]}, "lists 3 slices, but the scan has 4"),
        ({"SliceTiming": [0, 1000, 500, 1500]}, "in seconds"),
        ({"SliceTiming": "interleaved"}, "must list"),
        ({"SliceTiming": TIMES, "SliceEncodingDirection": "z"}, "not i, j or k"),
    ],
)
def test_faulty_timing_is_refused(sidecar, reason):
    with pytest.raises(UnusableScan, match=reason):
        slice_lags(sidecar, (4, 4, 4), 2)
