"""The order of a heatmap's rows and columns, with their dendrograms."""

from dataclasses import dataclass

import numpy as np
import scipy  # its slow modules then load on first use
from numpy.typing import ArrayLike, NDArray

from mvpa_core.checks import DataError, Floats


@dataclass(frozen=True)
class Dendrogram:
    """order lists the entries as they are drawn, at positions 0, 1, ...

    positions and heights are (n_merges, 4): the corners of each merge's bracket.
    """

    order: NDArray[np.intp]
    positions: Floats
    heights: Floats


def cluster_heatmap(coefficients: ArrayLike) -> tuple[Dendrogram, Dendrogram]:
    """Cluster the rows and the columns, by Euclidean distance and complete linkage."""
    matrix = np.asarray(coefficients, dtype=float)
    if matrix.ndim != 2 or not np.isfinite(matrix).all():
        raise DataError("A heatmap needs a table of numbers without gaps.")
    return _cluster(matrix), _cluster(matrix.T)


def _cluster(rows: Floats) -> Dendrogram:
    if len(rows) < 2:
        return Dendrogram(np.arange(len(rows)), np.empty((0, 4)), np.empty((0, 4)))
    merges = scipy.cluster.hierarchy.linkage(scipy.spatial.distance.pdist(rows), method="complete")
    order = scipy.cluster.hierarchy.leaves_list(merges).astype(np.intp)
    pairs = merges[:, :2].astype(np.intp)
    position = np.pad(order.argsort().astype(float), (0, len(merges)))
    for node, pair in enumerate(pairs, start=len(rows)):
        position[node] = position[pair].mean()
    height = np.concatenate([np.zeros(len(rows)), merges[:, 2]])
    heights = np.column_stack([height[pairs[:, 0]], merges[:, [2, 2]], height[pairs[:, 1]]])
    return Dendrogram(order, position[pairs].repeat(2, axis=1), heights)
