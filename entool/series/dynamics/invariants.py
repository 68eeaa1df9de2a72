"""The statistics of nonlinear dynamics, on checked arrays.

`points` is (rows, columns), and `queries` holds row numbers. `windows` is (queries, 2): the first and the last row that
each query leaves out, or None. To count each pair once, end the windows at the last row.
"""

from __future__ import annotations

import numpy as np

from entool.numerics.neighbours import check_enough, left_out
from entool.numerics.search_tree import build_tree, count_within, nearest, within
from entool.runtime import pool
from entool.runtime.deadlines import checkpoint

PAIRS_AT_ONCE = 2**22


def cao_means(
    points: np.ndarray, queries: np.ndarray, k: int, windows: np.ndarray | None, width: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Cao's E(d) and E*(d), for d = 1, 2, ... blocks of `width` columns. NaN where all neighbours coincide.

    With the distances r to the k neighbours in d blocks, and their distances δ in the next block, E is the mean over
    queries of Σ sqrt(r² + δ²) / Σ r, and E* that of Σ δ.
    """
    check_enough(k, len(points), windows)
    means = []
    for used in range(width, points.shape[1], width):
        rows, near = nearest(build_tree(points[:, :used], "euclidean"), points[queries, :used], k, windows)
        following = points[:, used : used + width]
        apart = np.linalg.norm(following[rows] - following[queries, None], axis=2)
        distinct = near.sum(axis=1) > 0
        near, apart = near[distinct], apart[distinct]
        stretch = np.hypot(near, apart).sum(axis=1) / near.sum(axis=1)
        means.append((stretch.mean(), apart.sum(axis=1).mean()) if len(near) else (np.nan, np.nan))
    stretches, jumps = np.reshape(means, (-1, 2)).T
    return stretches, jumps


def close_pairs(
    points: np.ndarray, queries: np.ndarray, radii: np.ndarray, windows: np.ndarray | None, norm: str = "euclidean"
) -> tuple[np.ndarray, int]:
    """How many pairs are closer than each of the ascending positive radii, and how many pairs there are."""
    tree, below = build_tree(points, norm), np.nextafter(radii, 0)
    counts = np.zeros(len(radii), np.int64)
    for part in pool.chunks(len(queries), max(1, PAIRS_AT_ONCE // len(radii))):
        counts += count_within(tree, points[queries[part]], below, None if windows is None else windows[part]).sum(0)
    return counts, len(queries) * len(points) - (0 if windows is None else int(left_out(windows, len(points)).sum()))


def takens_estimate(
    points: np.ndarray, queries: np.ndarray, radius: float, windows: np.ndarray | None, norm: str = "euclidean"
) -> tuple[float, int]:
    """-1 / mean ln(d / radius) over the pairs with 0 < d <= radius, and their number. 0 if there is none."""
    tree = build_tree(points, norm)
    total = 0.0
    pairs = 0
    for part in pool.chunks(len(queries), max(1, PAIRS_AT_ONCE // len(points))):
        chosen = points[queries[part]]
        distances = within(tree, chosen, np.full(len(chosen), radius), None if windows is None else windows[part])[2]
        logs = np.log(distances[distances > 0] / radius)
        total, pairs = total + float(logs.sum()), pairs + len(logs)
    return -pairs / total if total else 0.0, pairs


def log_separations(
    points: np.ndarray,
    queries: np.ndarray,
    steps: int,
    k: int,
    windows: np.ndarray | None,
    successors: np.ndarray | None = None,
) -> tuple[np.ndarray, int]:
    """The mean of ln(d_t / d_0) over pairs of neighbours for t = 0 to `steps`, and the number of pairs.

    Of its 4k - 1 nearest points, a query pairs with the first k that differ from it and have `steps` successors. Pairs
    that meet exactly, as rounded values can, are left out. `successors` counts the rows that continue each row.
    """
    lasting = (np.arange(len(points))[::-1] if successors is None else successors) >= steps
    followed = queries[lasting[queries]]
    windows = None if windows is None else windows[lasting[queries]]
    rows, distances = nearest(build_tree(points, "euclidean"), points[followed], min(4 * k - 1, len(points)), windows)
    usable = (rows >= 0) & (distances > 0) & lasting[rows]
    query, rank = np.nonzero(usable & (usable.cumsum(axis=1) <= k))
    total = np.zeros(steps + 1)
    pairs = 0
    ahead = np.arange(steps + 1)
    for part in pool.chunks(len(query), max(1, PAIRS_AT_ONCE // (len(ahead) * points.shape[1]))):
        checkpoint()
        one, other = followed[query[part], None] + ahead, rows[query[part], rank[part], None] + ahead
        apart = np.linalg.norm(points[one] - points[other], axis=2)
        apart = apart[apart.all(axis=1)]
        total, pairs = total + np.log(apart / apart[:, :1]).sum(axis=0), pairs + len(apart)
    return total / max(pairs, 1), pairs


def lagged_information(values: np.ndarray, delays: np.ndarray) -> np.ndarray:
    """The mutual information in nats between x[t] and x[t + delay], of a (time,) series in which NaN ends a stretch.

    The bins hold equal shares of the values. Each value is shared between the two nearest bins, since hard edges put
    ripples on the curve, which a search for its first minimum would take for real.
    """
    known = ~np.isnan(values)
    ordered, stretch = np.sort(values[known]), np.cumsum(~known)
    bins = int(np.clip(np.sqrt(len(ordered) / 20), 3, 16))
    ranks = sum(np.searchsorted(ordered, values, side) for side in ("left", "right")) / (2 * len(ordered))  # type: ignore[call-overload]
    lower = np.minimum(ranks * (bins - 1), bins - 2).astype(np.intp)
    upper_share = ranks * (bins - 1) - lower
    shares = ((0, 1 - upper_share), (1, upper_share))
    information = np.zeros(len(delays))
    for at, delay in enumerate(delays):
        checkpoint()
        first = np.flatnonzero((known & (stretch == np.roll(stretch, -delay)))[: len(values) - delay])
        cells = lower[first] * bins + lower[first + delay]
        joint = np.zeros(bins * bins)
        for row, share in shares:
            for column, later_share in shares:
                joint += np.bincount(
                    cells + row * bins + column, share[first] * later_share[first + delay], bins * bins
                )
        table = joint.reshape(bins, bins) / max(len(first), 1)
        independent = np.outer(table.sum(axis=1), table.sum(axis=0))
        information[at] = table[table > 0] @ np.log(table[table > 0] / independent[table > 0])
    return information
