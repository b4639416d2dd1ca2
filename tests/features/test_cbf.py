import numpy as np
import pytest

from tests.phantoms import measure, painted, save


@pytest.mark.parametrize(
    ("flow", "cause"), [(50 * 32, "scale factor"), (5, "M0 scaled too high"), (-50, "swapped")]
)
def test_implausible_flow_is_flagged_with_a_cause_and_left_as_it_is(tmp_path, flow, cause):
    extraction = measure("cbf", save(tmp_path / "a.nii", *painted(flow)))
    assert extraction.values == pytest.approx(np.full(90, flow))
    assert cause in extraction.flags[0]


def test_plausible_flow(tmp_path):
    extraction = measure("cbf", save(tmp_path / "a.nii", *painted(50)))
    assert (extraction.unit, extraction.flags) == ("mL/100 g/min", ())
    assert extraction.quality["mean_cbf"] == pytest.approx(50)
