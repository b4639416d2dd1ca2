"""Social-learning particle swarm optimisation (Cheng and Jin 2015), over subsets."""

from collections.abc import Callable, Iterator
from math import ceil, log
from typing import NamedTuple

import numpy as np

from neurofuse.data import Array


class Generation(NamedTuple):
    best: Array
    """The best subset so far, as a mask."""
    cost: float
    centre: Array
    """The swarm's mean position. A particle holds the items where its position exceeds a half."""


def swarm_size(width: int) -> int:
    return 100 + width // 10


def evolve(cost_of: Callable[[Array], Array], width: int, seed: int) -> Iterator[Generation]:
    """The random first generation, then each later one. `cost_of` takes a mask per row."""
    rng, size = np.random.default_rng(seed), swarm_size(width)
    positions = rng.random((size, width), np.float32)
    velocities = np.zeros_like(positions)
    known: dict[bytes, float] = {}

    def costs_at(places: Array) -> Array:
        masks = places > 0.5
        keys = [packed.tobytes() for packed in np.packbits(masks, axis=1)]
        if new := {key: row for row, key in enumerate(keys) if key not in known}:
            known.update(zip(new, cost_of(masks[list(new.values())]), strict=True))
        return np.array([known[key] for key in keys])

    costs = costs_at(positions)
    # By rank, best first: the worst always learns.
    chances = (np.arange(1, size + 1) / size) ** (0.5 * log(ceil(width / 100)))
    chances[0] = 0
    while True:
        order, centre = np.argsort(costs, kind="stable"), positions.mean(axis=0)
        yield Generation(positions[order[0]] > 0.5, float(costs[order[0]]), centre)
        ranks = np.flatnonzero(rng.random(size) < chances)
        learners = order[ranks]
        inertia, imitation, conformity, pick = rng.random((4, len(ranks), width), np.float32)
        teachers = order[(pick * ranks[:, None]).astype(np.intp)]
        here, shown = positions[learners], positions.take(teachers * width + np.arange(width))
        velocities[learners] = moves = (
            inertia * velocities[learners]
            + imitation * (shown - here)
            + conformity * (width / 10_000) * (centre - here)
        )
        positions[learners] = moved = np.clip(here + moves, 0, 1)
        costs[learners] = costs_at(moved)
