"""Per-SNP tallies and the exact Hardy-Weinberg test, for hundreds of thousands of SNPs."""

import numpy as np

from neurofuse.data import Array
from neurofuse.solvers.compiled import cached_njit


@cached_njit()
def tally(calls: Array) -> Array:
    """How many rows of each column hold 0, 1 and 2. Other values are missing calls."""
    counts = np.zeros((3, calls.shape[1]), np.int32)
    for row in calls:
        for genotype in range(3):
            own = counts[genotype]
            for snp in range(len(row)):
                own[snp] += row[snp] == genotype
    return counts


def hardy_weinberg_p(counts: Array) -> Array:
    """The two-sided exact test of Wigginton et al. 2005, for each column of a tally."""
    base = np.int64(counts.max(initial=0)) + 1
    keys, same = np.unique((counts[0] * base + counts[1]) * base + counts[2], return_inverse=True)
    return _exact_p(keys // base**2, keys // base % base, keys % base)[same]


@cached_njit()
def _exact_p(zeros: Array, ones: Array, twos: Array) -> Array:
    p_values = np.ones(len(ones))
    for snp in range(len(ones)):
        people = zeros[snp] + ones[snp] + twos[snp]
        rare = ones[snp] + 2 * min(zeros[snp], twos[snp])
        if rare == 0:
            continue
        # Chances relative to the likeliest number of heterozygotes, indexed by half of it.
        chances = np.zeros(rare // 2 + 1)
        likeliest = rare * (2 * people - rare) // (2 * people)
        likeliest += (likeliest + rare) % 2
        chances[likeliest // 2] = 1.0
        for het in range(likeliest, rare - 1, 2):
            chances[het // 2 + 1] = chances[het // 2] * _odds_of_two_more(het, rare, people)
        for het in range(likeliest - 2, -1, -2):
            chances[het // 2] = chances[het // 2 + 1] / _odds_of_two_more(het, rare, people)
        observed = chances[ones[snp] // 2] * (1 + 1e-9)
        p_values[snp] = chances[chances <= observed].sum() / chances.sum()
    return p_values


@cached_njit()
def _odds_of_two_more(het: int, rare: int, people: int) -> float:
    return (rare - het) * (2 * people - rare - het) / ((het + 1) * (het + 2))
