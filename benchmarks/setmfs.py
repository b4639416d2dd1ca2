"""A fit of SETMFS along a 7 by 7 grid, on a cohort of the size of Song et al. 2023.

The paper's code is not public, so there is no peer to run. It reports 4.2 s.
"""

import numpy as np

from benchmarks.harness import best_time, ours

PEOPLE, REGIONS, PLANTED = 88, 90, 8
ALPHAS = (0.05, 0.1, 0.5, 1, 2, 5, 10)
LAMBDA_RATIOS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)


def with_neurofuse(designs, y, learn_neighbours):
    from neurofuse.data import Block
    from neurofuse.selection.base import Training
    from neurofuse.selection.setmfs import Setmfs

    blocks = {f"m{m}": Block(x, np.arange(REGIONS)) for m, x in enumerate(designs)}
    training = Training(blocks, y[None], np.arange(PEOPLE), seed=0, separate=True)
    selector = Setmfs(lambda_ratio=LAMBDA_RATIOS, alpha=ALPHAS, learn_neighbours=learn_neighbours)
    seconds, selections = best_time(lambda: selector.select_for(training, y))
    assert all(selection.converged and selection.weights.any() for selection in selections)
    return seconds / selector.size, [len(selection.objective) - 1 for selection in selections]


def main():
    y = np.resize([1.0, -1.0], PEOPLE)
    designs = np.random.default_rng(0).normal(size=(2, PEOPLE, REGIONS))
    designs[:, :, :PLANTED] += 0.4 * y[:, None]
    designs = (designs - designs.mean(axis=1, keepdims=True)) / designs.std(axis=1, keepdims=True)
    for learn_neighbours in (False, True):
        seconds, rounds = ours(with_neurofuse, designs, y, learn_neighbours)
        work = f"SETMFS, {PEOPLE} people, learn_neighbours: {str(learn_neighbours).lower()}"
        print(f"| {work} | {seconds * 1e3:.1f} ms a fit | {min(rounds)} to {max(rounds)} rounds |")


if __name__ == "__main__":
    main()
