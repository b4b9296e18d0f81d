"""Quantiles, ranks and correlations of columns that may have gaps (NaN)."""

import numpy as np
import scipy  # its slow stats module then loads on first use
from numpy.typing import ArrayLike, NDArray

from mvpa_core.checks import Floats, Mask
from mvpa_core.scaling import ratio

FEWEST_PAIRS = 3


def quantiles(X: Floats, shares: ArrayLike) -> Floats:
    """Return (len(shares), n_features), as np.nanquantile does far more slowly."""
    ordered = np.sort(np.ascontiguousarray(X.T), axis=1)  # gaps go last
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 0)
    position = np.multiply.outer(shares, last)
    columns = np.arange(len(ordered))
    lower = ordered[columns, np.floor(position).astype(int)]
    return lower + position % 1 * (ordered[columns, np.ceil(position).astype(int)] - lower)


def medians(X: Floats) -> Floats:
    return quantiles(X, [0.5])[0]


def moments(X: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each column's count, mean and standard deviation, with NaN where there is none."""
    present = ~np.isnan(X)
    count = present.sum(axis=0, dtype=float)
    mean = np.sum(X, axis=0, where=present) / np.where(count > 0, count, np.nan)
    squares = np.sum((X - mean) ** 2, axis=0, where=present)
    return count, mean, np.sqrt(squares / np.where(count > 1, count - 1, np.nan))


def correlations(A: Floats, B: Floats, *, ranked: bool = False) -> tuple[Floats, Floats]:
    """Correlate each column of A with each of B over the rows that have both.

    Returns r and the number of rows, each (A's columns, B's columns). ranked gives Spearman's r.
    """
    if not ranked:
        return _pearson(A, B)
    r, counts = np.empty((2, A.shape[1], B.shape[1]))
    # Ranks depend on which rows take part, so columns are ranked once for each pattern of gaps.
    others = _by_gaps(B)
    for number, (present, columns) in enumerate(_by_gaps(A)):
        for also_present, other_columns in others[number:] if A is B else others:
            rows, cells = np.flatnonzero(present & also_present), np.ix_(columns, other_columns)
            first = _ranks(A, rows, columns)
            same = A is B and columns == other_columns
            r[cells], counts[cells] = _pearson(
                first, first if same else _ranks(B, rows, other_columns)
            )
            if A is B:
                r.T[cells], counts.T[cells] = r[cells], counts[cells]
    return r, counts


def rank_work(A: Floats, B: Floats) -> int:
    """About how many values Spearman's r must sort, with a charge for each pair of patterns."""
    first, second = len(_by_gaps(A)), len(_by_gaps(B))
    return len(A) * (A.shape[1] * second + B.shape[1] * first) + 5_000 * first * second


def _ranks(X: Floats, rows: NDArray[np.intp], columns: list[int]) -> Floats:
    ranks = np.empty((len(columns), len(rows)))
    for start in range(0, len(columns), 64):  # ranking holds several copies of its input
        ranks[start : start + 64] = scipy.stats.rankdata(
            X.T[columns[start : start + 64]][:, rows], axis=1
        )
    return ranks.T


def _by_gaps(X: Floats) -> list[tuple[Mask, list[int]]]:
    present, groups = ~np.isnan(X.T), dict[bytes, list[int]]()
    for index, column in enumerate(np.packbits(present, axis=1)):
        groups.setdefault(column.tobytes(), []).append(index)
    return [(present[columns[0]], columns) for columns in groups.values()]


def _pearson(A: Floats, B: Floats) -> tuple[Floats, Floats]:
    shifts = [np.nan_to_num(medians(X[:1000])) if len(X) else 0.0 for X in (A, B)]
    counts, a, b, aa, bb, ab = np.zeros((6, A.shape[1], B.shape[1]))
    size = max(1, 1_000_000 // max(A.shape[1], B.shape[1]))
    for start in range(0, len(A), size):
        first, second = A[start : start + size] - shifts[0], B[start : start + size] - shifts[1]
        has_first, has_second = ~np.isnan(first), ~np.isnan(second)
        first[~has_first], second[~has_second] = 0.0, 0.0
        ab += first.T @ second
        if has_first.all() and has_second.all():
            counts += len(first)
            a += first.sum(axis=0)[:, None]
            aa += (first**2).sum(axis=0)[:, None]
            b += second.sum(axis=0)
            bb += (second**2).sum(axis=0)
            continue
        ones, other_ones = has_first.astype(float), has_second.astype(float)
        counts += ones.T @ other_ones
        a += first.T @ other_ones
        aa += first.T**2 @ other_ones
        b += ones.T @ second
        bb += ones.T @ second**2
    spread_a, spread_b = aa - ratio(a * a, counts), bb - ratio(b * b, counts)
    defined = (counts >= FEWEST_PAIRS) & (spread_a > 1e-12 * aa) & (spread_b > 1e-12 * bb)
    scale = np.sqrt(np.where(defined, spread_a * spread_b, np.nan))
    return ((ab - ratio(a * b, counts)) / scale).clip(-1, 1), counts
