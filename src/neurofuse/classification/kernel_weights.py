"""Which kernel weights the search tries. Each mix is non-negative and sums to 1."""

from functools import cache
from itertools import combinations, combinations_with_replacement, permutations
from math import comb

Mix = tuple[float, ...]

# Three modalities in steps of 0.1 have 66 mixes; six would have 3,003.
_MOST_TRIED_WHOLE = 128


def is_tried_whole(modalities: int, steps: int) -> bool:
    return comb(steps + modalities - 1, modalities - 1) <= _MOST_TRIED_WHOLE


@cache
def first_mixes(modalities: int, steps: int) -> list[Mix]:
    """Equal weights, then the whole lattice if it is small, or else starting points for a climb."""
    everyone = range(modalities)
    if is_tried_whole(modalities, steps):
        draws = list(combinations_with_replacement(everyone, steps))
    else:
        draws = [draw for size in (1, modalities - 1) for draw in combinations(everyone, size)]
    mixes = [[draw.count(m) / len(draw) for m in everyone] for draw in [tuple(everyone), *draws]]
    return list(dict.fromkeys(_rounded(mix) for mix in mixes))


def nearby_mixes(mix: Mix, steps: int) -> list[Mix]:
    """The mixes that move one step of weight from one modality to another."""
    nearby = []
    for giver, taker in permutations(range(len(mix)), 2):
        if moved := min(mix[giver], 1 / steps):
            weights = list(mix)
            weights[giver] -= moved
            weights[taker] += moved
            nearby.append(_rounded(weights))
    return nearby


def _rounded(weights: list[float]) -> Mix:
    # The same mix reached by two routes must compare equal.
    return tuple(abs(round(weight, 9)) for weight in weights)
