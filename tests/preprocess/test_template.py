import numpy as np
import pytest

from neurofuse.preprocess.averaging import averaged
from neurofuse.preprocess.template import template, template_grid
from neurofuse.preprocess.volume import Volume, voxel_positions
from tests.phantoms import AAL116

AAL_POSITIONS = AAL116.regions.grid.centres(AAL116.regions.voxels[::7])


@pytest.mark.parametrize("mm", [1.5, 2, 3])
def test_the_grid_holds_aal_with_a_margin(mm):
    for shift in (-8, 8):
        assert template_grid(mm).nearest(AAL_POSITIONS + shift)[0].all()


def test_aal_lies_on_the_templates_grey_matter():
    def grey(shift):
        return template().grey.at(AAL_POSITIONS + shift[:, None]).mean()

    assert grey(np.zeros(3)) > max(map(grey, np.vstack([5 * np.eye(3), -5 * np.eye(3)])))


def test_averaging_keeps_the_total_and_its_centre():
    values = np.zeros((40, 33, 12))
    values[9:30:2, 5:20, 3:6] = 1  # Stripes, which sampling would hit or miss.
    fine = Volume(values, np.diag([-0.7, 1, 3, 1]))
    coarse = averaged(fine, 2)
    assert coarse.grid.voxel_mm == pytest.approx([2, 2, 3], abs=0.1)
    assert coarse.values.sum() * coarse.grid.voxel_ml == pytest.approx(
        values.sum() * fine.grid.voxel_ml
    )
    centres = [
        (voxel_positions(v.grid) * v.values).sum((1, 2, 3)) / v.values.sum() for v in (fine, coarse)
    ]
    np.testing.assert_allclose(*centres, atol=0.1)
