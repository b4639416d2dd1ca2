import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from neurofuse.solvers.graphs import nearest_others, squared_distances


@given(n=st.integers(1, 30), k=st.integers(1, 35), levels=st.integers(1, 50), seed=st.integers(0))
def test_nearest_others_match_a_plain_sort_with_ties_to_the_earlier_row(n, k, levels, seed):
    distances = squared_distances(np.random.default_rng(seed).integers(levels, size=(n, 2)))
    neighbours, apart = nearest_others(distances, k)
    for row in range(n):
        expected = sorted((distances[row, j], j) for j in range(n) if j != row)[:k]
        assert list(zip(apart[row], neighbours[row], strict=True)) == expected
