"""A path of ten group-lasso fits, beside the faster of skglm and celer.

The peers get the modalities as one block-diagonal design, and the loosest tolerance at which
their objectives come within AGREEMENT of ours.
"""

from functools import partial

import numpy as np

from benchmarks.harness import best_time, ours, peer, report

SHARES_OF_LAMBDA_MAX = np.geomspace(0.7, 0.02, 10)
AGREEMENT = 1e-7
# People, columns per modality, modalities.
SHAPES = [(80, 90, 2), (80, 90, 5), (3600, 90, 2), (60, 2000, 1), (500, 10_000, 1)]


def objectives(designs, y, lambdas, path):
    """`path` is lambdas by modalities by columns."""
    loss = sum(((y - path[:, m] @ x.T) ** 2).sum(axis=1) for m, x in enumerate(designs)) / 2
    return loss + lambdas * np.linalg.norm(path, axis=1).sum(axis=1)


def with_neurofuse(designs, y, lambdas):
    from neurofuse.solvers.sparse import Groups, SparseProblem

    modalities, _, width = designs.shape
    groups = Groups(np.tile(np.arange(width), modalities), np.ones(width))
    seconds, fits = best_time(lambda: SparseProblem(designs, y, groups).solve_path(lambdas))
    path = np.reshape([fit.weights for fit in fits], (-1, modalities, width))
    return seconds, objectives(designs, y, lambdas, path)


def skglm_path(x, y, group_size, alphas, tol):
    from skglm import GroupLasso, Lasso

    options = {"tol": tol, "fit_intercept": False, "warm_start": True}
    if group_size == 1:
        return Lasso(**options).path(x, y, alphas)[1].T
    model = GroupLasso(group_size, **options)
    return np.array([model.set_params(alpha=alpha).fit(x, y).coef_.copy() for alpha in alphas])


def celer_path(x, y, group_size, alphas, tol):
    import celer

    kind, groups = ("lasso", None) if group_size == 1 else ("grouplasso", group_size)
    return celer.celer_path(x, y, kind, alphas=alphas, groups=groups, tol=tol, prune=True)[1].T


def with_peers(problems):
    return [min(time_peer(name, *problem) for name in ("skglm", "celer")) for problem in problems]


def time_peer(name, designs, y, lambdas, our_objectives):
    modalities, people, width = designs.shape
    x = np.zeros((modalities * people, modalities * width), order="F")
    for m, design in enumerate(designs):
        x[m * people : (m + 1) * people, m::modalities] = design
    solver = {"skglm": skglm_path, "celer": celer_path}[name]
    solve = partial(solver, x, np.tile(y, modalities), modalities, lambdas / len(x))
    for tol in 10.0 ** -np.arange(4, 13):
        path = solve(tol).reshape(-1, width, modalities).transpose(0, 2, 1)
        gap = np.abs(objectives(designs, y, lambdas, path) / our_objectives - 1).max()
        if gap < AGREEMENT:
            return best_time(partial(solve, tol), repeats=2)[0], name, gap
    raise AssertionError(f"{name} differs from neurofuse by {gap:.0e}")


def main():
    rng = np.random.default_rng(0)
    problems, our_times = [], []
    for people, width, modalities in SHAPES:
        y = np.resize([1.0, -1.0], people)
        designs = rng.normal(size=(modalities, people, width))
        designs += 0.5 * rng.normal(size=(modalities, people, 1))
        designs[:, :, :8] += 0.4 * y[:, None]
        designs -= designs.mean(axis=1, keepdims=True)
        designs /= designs.std(axis=1, keepdims=True)
        lambdas = SHARES_OF_LAMBDA_MAX * np.linalg.norm(y @ designs, axis=0).max()
        seconds, our_objectives = ours(with_neurofuse, designs, y, lambdas)
        our_times.append(seconds)
        problems.append((designs, y, lambdas, our_objectives))
    rows = zip(SHAPES, our_times, peer(with_peers, problems), strict=True)
    for (people, width, modalities), our_seconds, (peer_seconds, name, gap) in rows:
        work = f"Group-lasso path, {people:,} people, {modalities} x {width:,} features"
        report(work, name, our_seconds, peer_seconds, f"objectives within {gap:.0e}")


if __name__ == "__main__":
    main()
