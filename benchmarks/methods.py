"""Time and memory of every selector and classifier, at the usual size and at ten times it.

python -m benchmarks.methods [METHOD...]

Each runs one outer fold, with five inner folds and its default grid, on two modalities.
"""

import sys

from benchmarks.harness import best_time, ours, peak_megabytes

# People, and features per modality.
SIZES = [(100, 90), (1000, 90), (100, 900)]


def fold_cost(name, people, width):
    from neurofuse.search.nested import fit_model
    from tests.studies import chains_of, method_of, simulate, splits_of

    def work(data):
        return fit_model(method_of(name), chains_of(data), data, splits_of(data, 10, 1, 5)[0])

    work(simulate())  # This loads the kernels.
    data = simulate(0, (people // 2, people // 2), (width, width), 8, 0.5)
    return best_time(lambda: work(data), 1)[0], peak_megabytes()


def main():
    from importlib.util import find_spec

    from neurofuse.classification import CLASSIFIERS
    from neurofuse.selection import SELECTORS

    every = [f"none-{name}" for name in CLASSIFIERS if name != "hdnn" or find_spec("torch")]
    every += [*(f"{name}-mksvm" for name in SELECTORS if name != "none"), "auto"]
    for name in sys.argv[1:] or every:
        costs = (ours(fold_cost, name, *size) for size in SIZES)
        cells = (f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in costs)
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
