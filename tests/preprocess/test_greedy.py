import numpy as np
import pytest

from neurofuse.preprocess.averaging import averaged
from neurofuse.preprocess.greedy import align, deform
from neurofuse.preprocess.rigid import rigid_matrix
from neurofuse.preprocess.template import template
from neurofuse.preprocess.volume import Volume, voxel_positions

HEAD = averaged(template().head, 4)
BRAIN = Volume(averaged(template().brain, 4).values > 0.5, HEAD.affine)


@pytest.mark.parametrize(("dof", "metric"), [(6, "NMI"), (12, "NCC")])
def test_a_matrix_is_found_silently_and_repeatably(dof, metric, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = rigid_matrix(np.array([5, -3, 4, 0.1, 0.05, -0.1]), np.zeros(3))
    moving = Volume(HEAD.values, truth @ HEAD.affine)
    first, second = (align(HEAD, moving, dof, metric, np.eye(4), BRAIN, (0, 50, 20)) for _ in "12")
    np.testing.assert_allclose(first[:3, :3], truth[:3, :3], atol=0.015)
    np.testing.assert_allclose(first[:3, 3], truth[:3, 3], atol=0.5)
    np.testing.assert_array_equal(first, second)
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


def test_a_displacement_is_in_ras_millimetres():
    shift = np.array([4.0, -3, 2])
    positions = voxel_positions(HEAD.grid) - shift[:, None, None, None]
    field = deform(HEAD, Volume(HEAD.at(positions, 3, 0), HEAD.affine), BRAIN, (20, 10))
    np.testing.assert_allclose(field.values[BRAIN.values].mean(axis=0), shift, atol=0.5)
