import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from neurofuse.solvers.simplex import minimise_rows, project_rows


@given(arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.floats(-3, 3)))
def test_no_corner_of_the_simplex_is_downhill_of_a_projection(points):
    rows = project_rows(points)
    assert (rows >= 0).all()
    np.testing.assert_allclose(rows.sum(axis=1), 1)
    slopes = rows - points
    np.testing.assert_allclose((slopes * rows).sum(axis=1), slopes.min(axis=1), atol=1e-12)


def test_huge_entries_still_project_onto_the_simplex():
    np.testing.assert_array_equal(project_rows(np.array([[-1e20, -1e20, -2e20]])), [[0.5, 0.5, 0]])


def test_quadratic_rows_match_cvxpy_and_say_when_unsolved():
    rng = np.random.default_rng(0)
    root, linear = rng.normal(size=(15, 12)), rng.normal(size=(3, 12))
    problem, s = (root.T @ root, linear, np.zeros((3, 12))), cp.Variable((3, 12), nonneg=True)
    cost = cp.sum_squares(s @ root.T) - cp.sum(cp.multiply(s, linear))
    cp.Problem(cp.Minimize(cost), [cp.sum(s, axis=1) == 1]).solve(cp.CLARABEL, tol_gap_rel=1e-12)
    rows, converged = minimise_rows(*problem)
    assert converged and 3 < np.count_nonzero(rows) < rows.size
    np.testing.assert_allclose(rows, s.value, atol=1e-5)
    assert not minimise_rows(*problem, tol=-1)[1]


@pytest.mark.parametrize("points", [[[np.nan, 1]], [[]]])
def test_rows_without_a_projection_are_refused(points):
    with pytest.raises(ValueError, match=r"finite|coordinate"):
        project_rows(np.array(points))
