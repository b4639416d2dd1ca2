"""Betweenness of nested weighted graphs, from all shortest paths kept current edge by edge.

Edges arrive shortest first, so a late one shortens few paths or none. One pass over the edges
therefore serves every density, for less than a search of a single graph would cost.
"""

import numpy as np
from numba import njit

from neurofuse.data import Array
from neurofuse.solvers.compiled import cached_njit

# Lengths within this factor are equal: the same edges summed in another order differ by rounding.
_TIE = 1 + 1e-13


@cached_njit(error_model="numpy")
def weighted_betweenness(
    n_nodes: int, first: Array, second: Array, lengths: Array, sizes: Array
) -> Array:
    """A row for each of the ascending `sizes`: the graph of that many edges `first`-`second`."""
    distance = np.full((n_nodes, n_nodes), np.inf)
    paths = np.zeros((n_nodes, n_nodes))
    last_stop = np.zeros((n_nodes, n_nodes), np.int32)  # before the end of one shortest path
    for node in range(n_nodes):
        distance[node, node], paths[node, node] = 0, 1
    near_u, near_v = np.zeros(n_nodes, np.int64), np.zeros(n_nodes, np.int64)
    betweenness = np.zeros((len(sizes), n_nodes))
    added = 0
    for graph, size in enumerate(sizes):
        for edge in range(added, size):
            u, v, length = first[edge], second[edge], lengths[edge]
            if length > distance[u, v] * _TIE:
                continue
            n_near_u = _served_by_edge(distance, u, v, length, near_u)
            n_near_v = _served_by_edge(distance, v, u, length, near_v)
            for i in range(n_near_u):
                for j in range(n_near_v):
                    s, t = near_u[i], near_v[j]
                    through = distance[u, s] + length + distance[v, t]
                    if through * _TIE < distance[s, t]:
                        distance[s, t] = distance[t, s] = through
                        paths[s, t] = paths[t, s] = paths[u, s] * paths[v, t]
                        last_stop[s, t] = u if t == v else last_stop[v, t]
                        last_stop[t, s] = v if s == u else last_stop[u, s]
                    elif through < distance[s, t] * _TIE:
                        paths[s, t] = paths[t, s] = paths[s, t] + paths[u, s] * paths[v, t]
        added = size
        _add_shares(distance, paths, last_stop, betweenness[graph])
    return betweenness


@njit(inline="always")
def _served_by_edge(distance: Array, u: int, v: int, length: float, nodes: Array) -> int:
    """Fill `nodes` with those whose shortest way to v would end on the edge u-v, and count them."""
    count = 0
    for node in range(len(nodes)):
        if distance[u, node] + length < distance[v, node] * _TIE:
            nodes[count] = node
            count += 1
    return count


@njit(error_model="numpy")
def _add_shares(distance: Array, paths: Array, last_stop: Array, betweenness: Array) -> None:
    for s in range(len(betweenness)):
        for t in range(s):
            if paths[s, t] == 1:
                node = last_stop[s, t]
                while node != s:
                    betweenness[node] += 1
                    node = last_stop[s, node]
            elif paths[s, t] > 1:
                for node in range(len(betweenness)):
                    on_path = distance[s, node] + distance[t, node] < distance[s, t] * _TIE
                    if on_path and node != s and node != t:
                        betweenness[node] += paths[s, node] * paths[t, node] / paths[s, t]
