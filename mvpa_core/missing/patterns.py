"""Where values are missing, and which gaps go together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mvpa_core.checks import DataError, Floats, Mask
from mvpa_core.column_names import Names, as_incomplete, list_columns, refuse_constant
from mvpa_core.scaling import ratio


@dataclass(frozen=True)
class MissingPatterns:
    """patterns is (n_patterns, n_features), True where missing, with the commonest first.

    patterns[pattern_of_row] is the map of missing cells.
    """

    per_variable: NDArray[np.intp]
    per_row: NDArray[np.intp]
    patterns: Mask
    counts: NDArray[np.intp]
    pattern_of_row: NDArray[np.intp]


def missing_patterns(X: ArrayLike) -> MissingPatterns:
    """Count the NaN cells of X (n_samples, n_features)."""
    return patterns_of(np.isnan(as_incomplete(X, None)))


def patterns_of(missing: Mask) -> MissingPatterns:
    """Count the marked cells of (n_samples, n_features)."""
    packed = np.ascontiguousarray(np.packbits(missing, axis=1))
    _, first, inverse, counts = np.unique(
        packed.view(f"V{packed.shape[1]}"),  # a row as one value sorts far faster than by axis
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    order = np.argsort(-counts, kind="stable")
    return MissingPatterns(
        per_variable=missing.sum(axis=0),
        per_row=missing.sum(axis=1),
        patterns=missing[first[order]],
        counts=counts[order],
        pattern_of_row=order.argsort()[inverse.ravel()],
    )


def rows_with_values(table: Floats, names: Names) -> tuple[NDArray[np.intp], tuple[str, ...]]:
    """Return the rows that have an observed value, and a note if there are others."""
    missing = np.isnan(table)
    if (empty := missing.sum(axis=0) == len(table)).any():
        raise DataError(
            f"There is no value at all in {list_columns(empty, names)}. Leave empty columns out."
        )
    kept = np.flatnonzero(~missing.all(axis=1))
    n_empty = len(table) - len(kept)
    note = f"Left out for having no observed value: {n_empty:,} of the {len(table):,} rows."
    return kept, (note,) if n_empty else ()


def standardize_observed(table: Floats) -> Floats:
    """Scale each column by its observed values. Gaps stay NaN."""
    centred = table - np.nanmean(table, axis=0)
    return centred * ratio(1.0, np.nanstd(centred, axis=0))


def prepare_for_test(X: ArrayLike, names: Names) -> tuple[Floats, MissingPatterns, tuple[str, ...]]:
    """Return the standardized rows that have values, their patterns, and notes."""
    table = as_incomplete(X, names)
    kept, notes = rows_with_values(table, names)
    table = table[kept]
    refuse_constant(np.where(np.isnan(table), np.nanmax(table, axis=0), table), names)
    found = missing_patterns(table)
    if len(found.counts) == 1:
        raise DataError("The test does not apply, because no row is partly missing.")
    return standardize_observed(table), found, notes
