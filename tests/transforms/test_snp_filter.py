from fractions import Fraction
from math import factorial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import kneighbors_graph

from neurofuse.data import NO_CALL, Block
from neurofuse.errors import UserError
from neurofuse.solvers.genotype_counts import hardy_weinberg_p, tally
from neurofuse.transforms.base import fit_steps
from neurofuse.transforms.scaling import Scaling
from neurofuse.transforms.snp_filter import SnpFilter
from neurofuse.transforms.snp_scores import laplacian_scores, lgd


def genotypes(seed, people=40, snps=30, missing=0.05):
    rng = np.random.default_rng(seed)
    calls = rng.binomial(2, rng.uniform(0.05, 0.95, snps), (people, snps)).astype(np.int8)
    calls[rng.random(calls.shape) < missing] = NO_CALL
    return calls


@given(st.integers(0, 60), st.integers(0, 60), st.integers(0, 60))
def test_hardy_weinberg_matches_exact_arithmetic(zeros, ones, twos):
    rare, people = ones + 2 * min(zeros, twos), zeros + ones + twos
    ways = {
        het: Fraction(2**het, factorial(het) * factorial(homs) * factorial(people - het - homs))
        for het in range(rare % 2, rare + 1, 2)
        for homs in [(rare - het) // 2]
    }
    expected = sum(w for w in ways.values() if w <= ways[ones]) / sum(ways.values())
    assert hardy_weinberg_p(np.array([[zeros], [ones], [twos]])) == pytest.approx([float(expected)])


@given(st.integers(0, 999))
def test_lgd_matches_brute_force(seed):
    calls, expected = genotypes(seed, people=25, snps=8), []
    for column in calls.T:
        f = np.sort(column[column != NO_CALL]).astype(float)
        near = [f[np.argsort(np.abs(f - value), kind="stable")[:6]] for value in f]
        expected.append(len(f) * f.var() / (sum(6 * each.var() for each in near) + 1e-8))
    np.testing.assert_allclose(lgd(tally(calls)), expected)


def test_laplacian_scores_match_the_pairwise_form():
    calls = genotypes(0, snps=300, missing=0.2)
    calls[:3] = [[0], [1], [2]]
    calls[:, 0] = 1
    x = np.where(calls == NO_CALL, np.nan, calls)
    x = np.where(np.isnan(x), np.nanmean(x, axis=0), x)
    squared = kneighbors_graph(x, 5, mode="distance").toarray() ** 2
    graph = np.exp(-squared / squared[squared > 0].mean()) * (squared > 0)
    graph = np.maximum(graph, graph.T)
    degrees = graph.sum(axis=1)
    expected = [
        (graph * np.subtract.outer(f, f) ** 2).sum()
        / 2
        / (degrees @ (f - np.average(f, weights=degrees)) ** 2)
        for f in x.T[1:]
    ]
    np.testing.assert_allclose(laplacian_scores(calls, np.arange(300)), [np.inf, *expected], 1e-6)


def test_each_filter_drops_its_snp_judging_by_training_rows_alone():
    good = np.repeat([0, 1, 2], [25, 50, 25])
    columns = [good, np.r_[[NO_CALL] * 6, good[6:]], np.arange(100) < 1, np.ones(100), good]
    calls = np.vstack(
        [np.array(columns, np.int8).T, np.tile(np.int8([NO_CALL, 0, 1, 0, 2]), (50, 1))]
    )
    blocks = {"snp": Block(calls, np.array(["good", "gaps", "rare", "all_het", "also_good"]))}
    fitted = fit_steps({"snp": [SnpFilter(), Scaling()]}, blocks, np.arange(100))
    tested = fitted.apply(blocks, np.array([100]))["snp"]
    assert tested.features.tolist() == ["good", "also_good"]
    np.testing.assert_allclose(tested.values, [[0, np.sqrt(2)]])
    with pytest.raises(UserError, match=r"call_rate \(gaps\).*maf \(rare\).*hwe_p \(all_het"):
        SnpFilter().fit(blocks["snp"].rows(np.arange(100)).columns(np.arange(1, 4)))


@pytest.mark.parametrize("rank", ["variance", "lgd", "laplacian"])
def test_the_best_ranked_snps_are_kept_and_that_is_remarked_on(rank):
    calls = genotypes(1, missing=0)
    step = SnpFilter(rank=rank, keep=5, min_maf=0, min_hwe_p=0)
    state = step.fit(Block(calls, np.arange(30)))
    badness = {
        "variance": -calls.var(axis=0),
        "lgd": -lgd(tally(calls)),
        "laplacian": laplacian_scores(calls, np.arange(30)),
    }[rank]
    assert badness[state["columns"]].max() == pytest.approx(np.sort(badness)[4])
    assert f"keeps the 5 that rank best by {rank}" in step.remark(state)
