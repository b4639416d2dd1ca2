"""Rigid movements, as matrices and as six parameters.

The parameters are shifts along x, y and z in millimetres, then turns about them in radians.
"""

import numpy as np

from neurofuse.data import Array

HEAD_RADIUS_MM = 50
MOTION_COLUMNS = ("trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z")


def about(centre: Array, linear: Array, shift: Array) -> Array:
    """The matrix that applies a 3 by 3 map around `centre`, and then shifts."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, centre - linear @ centre + shift
    return matrix


def rigid_matrix(parameters: Array, centre: Array) -> Array:
    from scipy.spatial.transform import Rotation

    return about(centre, Rotation.from_rotvec(parameters[3:]).as_matrix(), parameters[:3])


def rigid_parameters(matrices: Array, centre: Array) -> Array:
    """A row for each of n by 4 by 4 matrices."""
    from scipy.spatial.transform import Rotation

    turns = matrices[:, :3, :3]
    shifts = turns @ centre + matrices[:, :3, 3] - centre
    return np.hstack([shifts, Rotation.from_matrix(turns).as_rotvec()])


def rigid_derivatives(offsets: Array, gradients: Array) -> Array:
    """How intensities change with each parameter: 6 by n, from two 3 by n arrays."""
    return np.vstack([gradients, np.cross(offsets, gradients, axis=0)])


def displacement_mm(steps: Array) -> Array:
    """The size of changes in the parameters, with turns as arcs on a head (Power et al. 2012)."""
    return np.abs(steps) @ np.repeat([1, HEAD_RADIUS_MM], 3)


def framewise_displacement(parameters: Array) -> Array:
    """Each volume's from the one before it. The first is NaN."""
    return displacement_mm(np.diff(parameters, axis=0, prepend=np.nan))
