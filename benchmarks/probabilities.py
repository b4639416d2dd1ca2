"""Whether probabilities and operating points hold for new people, over simulated studies.

Each study trains on 100 people, 40 of them patients, with two modalities of 50 features.
"""

import numpy as np

from neurofuse.search.nested import fit_model
from tests.studies import chains_of, held_out_study, method_of

STUDIES = 40


def one_study(name, seed, shift):
    data, split = held_out_study(seed, (60, 40), (50, 50), shift)
    method = method_of(name, operating_point={"sensitivity": 0.9})
    model, test = fit_model(method, chains_of(data), data, split), data.rows(split.test)
    scores = model.score(test.blocks)
    return test.labels, scores[0], model.probability(scores)[0]


def main():
    print("| Method | Shift | Brier | Mean gap | Largest gap | Sensitivity |")
    for name in "none-svm", "group_lasso-mksvm", "auto":
        for shift in 0, 0.5, 1:
            runs = [one_study(name, seed, shift) for seed in range(STUDIES)]
            labels, _, p = np.hstack(runs)
            gaps = [abs(np.mean((labels - p)[rows])) for rows in np.array_split(p.argsort(), 10)]
            found = [np.mean(scores[own == 1] > 0) for own, scores, _ in runs]
            figures = np.mean((labels - p) ** 2), np.mean(gaps), max(gaps)
            cells = " | ".join(f"{figure:.3f}" for figure in figures)
            sensitivity = f"{np.mean(found):.2f} ± {np.std(found):.2f}"
            print(f"| `{name}` | {shift} | {cells} | {sensitivity} |", flush=True)


if __name__ == "__main__":
    main()
