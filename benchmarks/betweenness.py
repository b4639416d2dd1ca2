"""Dynamic betweenness beside bctpy, igraph and rustworkx, from time series to features."""

import numpy as np

from benchmarks.harness import best_time, ours, peer, report

WINDOW, STEP = 50, 2
DENSITIES = np.arange(1, 11) / 20
WINDOWS_BY_REGIONS = {90: 20, 400: 2}


def resting_signals(n_regions, n_windows):
    """Smooth signals that share a global part and seven overlapping networks."""
    rng = np.random.default_rng(0)
    n_volumes = WINDOW + STEP * (n_windows - 1)
    loadings = np.vstack([np.full(n_regions, 0.6), rng.dirichlet([0.3] * 7, n_regions).T * 1.5])
    signals = rng.normal(size=(n_volumes + 2, 8)) @ loadings
    signals += rng.normal(size=signals.shape)
    return signals[:-2] + signals[1:-1] + signals[2:]


def with_neurofuse(series, weighted):
    from neurofuse.features.networks.dynamic import dynamic_betweenness, sliding_windows

    windows = sliding_windows(series, WINDOW, STEP)
    return best_time(lambda: dynamic_betweenness(windows, DENSITIES, weighted), repeats=5)


def bctpy_betweenness(n_regions, edges, _lengths):
    import bct

    matrix = np.zeros((n_regions, n_regions))
    matrix[tuple(edges.T)] = 1
    return bct.betweenness_bin(matrix + matrix.T) / 2


def with_bctpy(series, _weighted):
    return best_time(lambda: dynamic_features(series, bctpy_betweenness))


def with_igraph(series, weighted):
    import igraph

    def betweenness(n_regions, edges, lengths):
        graph = igraph.Graph(n_regions, edges.tolist())
        return graph.betweenness(directed=False, weights=lengths.tolist() if weighted else None)

    return best_time(lambda: dynamic_features(series, betweenness))


def with_rustworkx(series, _weighted):
    import rustworkx

    def betweenness(n_regions, edges, _lengths):
        graph = rustworkx.PyGraph()
        graph.add_nodes_from(range(n_regions))
        graph.add_edges_from_no_data(list(zip(*edges.T.tolist(), strict=True)))
        scores = rustworkx.betweenness_centrality(
            graph, normalized=False, parallel_threshold=n_regions + 1
        )
        return [scores[region] for region in range(n_regions)]

    return best_time(lambda: dynamic_features(series, betweenness))


def dynamic_features(series, betweenness):
    """What a peer's betweenness of one graph must be wrapped in."""
    n_regions = series.shape[1]
    pairs = np.column_stack(np.triu_indices(n_regions, k=1))
    sizes = np.ceil(np.round(DENSITIES * len(pairs), 6)).astype(int)

    def curve(window):
        strengths = np.corrcoef(window.T)[tuple(pairs.T)]
        strongest = np.argsort(-strengths)[: (strengths > 0).sum()]
        graphs = (strongest[:size] for size in sizes)
        return [betweenness(n_regions, pairs[kept], 1 / strengths[kept]) for kept in graphs]

    starts = range(0, len(series) - WINDOW + 1, STEP)
    mean = np.mean([curve(series[start : start + WINDOW]) for start in starts], axis=0)
    return np.trapezoid(mean, DENSITIES, axis=0) / np.ptp(DENSITIES)


def main():
    for n_regions, n_windows in WINDOWS_BY_REGIONS.items():
        series = resting_signals(n_regions, n_windows)
        for weighted in (False, True):
            peers = {"igraph": with_igraph}
            # rustworkx has no weighted betweenness, and bctpy's is 80 times slower than igraph's.
            if not weighted:
                peers |= {"bctpy": with_bctpy, "rustworkx": with_rustworkx}
            our_seconds, values = ours(with_neurofuse, series, weighted)
            mode = "weighted" if weighted else "binary"
            work = f"Dynamic betweenness, {n_regions} regions, {n_windows} windows, {mode}"
            for name, function in peers.items():
                seconds, expected = peer(function, series, weighted)
                np.testing.assert_allclose(values, expected, rtol=1e-9)
                report(work, name, our_seconds, seconds, "equal to 1e-9")


if __name__ == "__main__":
    main()
