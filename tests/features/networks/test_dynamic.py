import math
from fractions import Fraction
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurofuse.features.networks.dynamic import (
    betweenness_by_density,
    dynamic_betweenness,
    sliding_windows,
)

DENSITIES = [n / 20 for n in range(1, 11)]
both_modes = pytest.mark.parametrize("weighted", [False, True])


def obvious_betweenness(correlations, density, weighted):
    pairs = list(combinations(range(len(correlations)), 2))
    count = math.ceil(Fraction(str(density)) * len(pairs))
    weakest = sorted((correlations[pair] for pair in pairs), reverse=True)[count - 1]
    graph = nx.empty_graph(len(correlations))
    for pair in pairs:
        if correlations[pair] >= weakest and correlations[pair] > 0:
            graph.add_edge(*pair, length=1 / correlations[pair])
    scores = nx.betweenness_centrality(
        graph, normalized=False, weight="length" if weighted else None
    )
    return np.array([scores[node] for node in graph], dtype=float)


def by_density(correlations, densities, weighted):
    pairs = np.triu_indices(len(correlations), k=1)
    return betweenness_by_density(np.asarray(correlations, float), pairs, densities, weighted)


def signals(n_volumes, n_regions, seed=0):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(n_volumes, 4)) @ rng.uniform(-0.3, 1, (4, n_regions))
    return shared + rng.normal(size=shared.shape)


@both_modes
@pytest.mark.parametrize("n_regions", [3, 63, 64, 65, 130])
def test_matches_networkx_across_word_boundaries(n_regions, weighted):
    correlations = np.corrcoef(signals(40, n_regions).T)
    densities = [0.02, 0.1, 0.5]
    expected = [obvious_betweenness(correlations, density, weighted) for density in densities]
    assert np.any(expected)
    np.testing.assert_allclose(by_density(correlations, densities, weighted), expected, rtol=1e-12)


@both_modes
@given(
    st.integers(3, 24),
    st.integers(0, 2**32),
    st.sets(st.sampled_from([0.01, 0.05, 0.1, 0.3, 0.55, 0.8, 1]), min_size=1),
)
def test_tied_edges_and_paths_match_exact_arithmetic(weighted, n_regions, seed, densities):
    rng = np.random.default_rng(seed)
    # In floats, sums of these lengths depend on their order.
    choices = [Fraction(10, n) for n in (11, 12, 13, 23, 24, 25, 36)] + [0, -1]
    correlations = rng.choice(choices, (n_regions, n_regions), p=rng.dirichlet([1] * 9))
    expected = [obvious_betweenness(correlations, d, weighted) for d in sorted(densities)]
    found = by_density(correlations, sorted(densities), weighted)
    np.testing.assert_allclose(found, expected, rtol=1e-12)


@both_modes
def test_a_star_and_a_chain(weighted):
    star = np.zeros((70, 70))
    star[0] = 0.7
    assert by_density(star, [1], weighted)[0].tolist() == [69 * 68 / 2] + [0] * 69
    chain = by_density(0.7 * np.eye(70, k=1), [1], weighted)[0]
    assert chain.tolist() == [node * (69 - node) for node in range(70)]


def test_strong_edges_are_short():
    correlations = [[1, 0.8, 0.3], [0.8, 1, 0.8], [0.3, 0.8, 1]]
    assert by_density(correlations, [1], weighted=True).tolist() == [[0, 1, 0]]
    assert by_density(correlations, [1], weighted=False).tolist() == [[0, 0, 0]]


@both_modes
def test_no_positive_edge_gives_zeros(weighted):
    assert not by_density(np.full((5, 5), -0.2), DENSITIES, weighted).any()


def test_float_error_adds_no_edge():
    assert math.ceil(0.55 * 780) == 430
    correlations = np.random.default_rng(0).uniform(0.1, 1, (40, 40))
    expected = obvious_betweenness(correlations, 0.55, weighted=False)
    np.testing.assert_allclose(by_density(correlations, [0.55], weighted=False)[0], expected)


@both_modes
@pytest.mark.parametrize("densities", [DENSITIES, [0.1, 0.15, 0.6], [0.2]])
def test_averages_windows_then_densities(densities, weighted):
    series = signals(45, 15)
    networks = [np.corrcoef(series[start : start + 30].T) for start in (0, 7, 14)]
    curve = {
        density: np.mean([obvious_betweenness(r, density, weighted) for r in networks], axis=0)
        for density in densities
    }
    area = sum((b - a) * (curve[a] + curve[b]) / 2 for a, b in pairwise(densities))
    expected = area / np.ptp(densities) if len(densities) > 1 else curve[0.2]
    found = dynamic_betweenness(sliding_windows(series, 30, 7), densities, weighted)
    assert expected.any()
    np.testing.assert_allclose(found, expected)


@both_modes
@given(st.integers(0, 2**32))
def test_order_and_scale_of_regions_do_not_matter_even_with_twins(weighted, seed):
    rng = np.random.default_rng(seed)
    series = signals(40, 20, seed)
    series[:, 15:] = series[:, :5]
    order = rng.permutation(20)
    changed = series[:, order] * rng.uniform(0.1, 100, 20) + rng.uniform(-10, 10, 20)
    before, after = (
        dynamic_betweenness(sliding_windows(x, 30, 5), DENSITIES, weighted)
        for x in (series, changed)
    )
    np.testing.assert_allclose(after, before[order])


@both_modes
@pytest.mark.parametrize(
    ("volumes", "value"),
    [(slice(None), 0.1), (slice(None), np.nan), (7, np.nan), (7, np.inf), (slice(10, None), 0)],
)
def test_a_dead_region_is_missing_and_harms_no_other(volumes, value, weighted):
    series = signals(40, 12)
    without = dynamic_betweenness(sliding_windows(series[:, 1:], 30, 5), DENSITIES, weighted)
    series[volumes, 0] = value
    found = dynamic_betweenness(sliding_windows(series, 30, 5), DENSITIES, weighted)
    np.testing.assert_array_equal(found, [np.nan, *without])
