import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from neurofuse.features.smoothing import Smoother
from neurofuse.io.grids import Grid


@pytest.mark.parametrize("shape", [(70, 33, 5), (1, 40, 65)])
@pytest.mark.parametrize("missing_share", [0, 0.3])
def test_it_is_the_ratio_of_two_gaussian_filters(shape, missing_share):
    rng, mm = np.random.default_rng(0), np.array([1, 2, 3.5])
    present = rng.random(shape) >= missing_share
    box = np.where(present, rng.normal(5, 1, shape), np.nan).astype(np.float32)
    total, weight = (
        gaussian_filter(each.astype(float), 6 / np.sqrt(8 * np.log(2)) / mm, mode="constant")
        for each in (np.nan_to_num(box), present)
    )
    grid = Grid.of(shape, np.diag([*mm, 1]))
    smoothed = Smoother(grid, 6)(box.ravel("F"), present.ravel("F"))
    np.testing.assert_allclose(grid.box(smoothed), np.where(present, total / weight, np.nan), 1e-12)
