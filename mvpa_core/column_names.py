"""Checks whose messages call columns by their names."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mvpa_core.checks import DataError, Floats, Mask, as_matrix, constant_columns

Names: TypeAlias = Sequence[str] | None

MOST_LISTED = 5


def list_columns(flagged: Mask, names: Names) -> str:
    """Write the flagged columns as 'column 3' or 'columns “Age”, “BMI”'."""
    numbers = np.flatnonzero(flagged)
    labels = [str(j + 1) if names is None else f"“{names[j]}”" for j in numbers[:MOST_LISTED]]
    rest = f" and {len(numbers) - MOST_LISTED} more" if len(numbers) > MOST_LISTED else ""
    return f"column{'s' if len(numbers) > 1 else ''} {', '.join(labels)}{rest}"


def as_incomplete(X: ArrayLike, names: Names) -> Floats:
    """Return (n_samples, n_features) of finite numbers, with NaN for missing cells."""
    try:
        table = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError):
        raise DataError(
            "The data must hold numbers only, in rows of equal length. Give categories as numbers."
        ) from None
    shape = as_matrix(np.where(np.isnan(table), 0.0, table), "The data").shape
    if names is not None and len(names) != shape[1]:
        raise DataError(f"There are {len(names)} names for {shape[1]} columns.")
    return table.reshape(shape)


def as_complete(X: ArrayLike, names: Names) -> Floats:
    """Return two or more columns that have no gaps and all vary."""
    table = as_incomplete(X, names)
    if table.shape[1] < 2:
        raise DataError("Components need at least 2 variables. Choose more.")
    gaps = np.isnan(table).sum(axis=0) > 0
    if gaps.any():
        raise DataError(
            f"Values are missing in {list_columns(gaps, names)}. "
            "Impute them first, or leave those rows out."
        )
    refuse_constant(table, names)
    return table


def refuse_constant(table: Floats, names: Names) -> None:
    if (constant := constant_columns(table)).any():
        raise DataError(
            f"The value never changes in {list_columns(constant, names)}. "
            "Leave constant columns out."
        )


def flag_columns(numbers: Iterable[int], n_features: int, role: str) -> Mask:
    """Turn 0-based column numbers into a mask."""
    listed = np.array(list(numbers))
    if listed.size and not (
        listed.dtype.kind in "iu" and listed.min() >= 0 and listed.max() < n_features
    ):
        raise DataError(f"{role} must be given as column numbers from 0 to {n_features - 1}.")
    return np.isin(np.arange(n_features), listed)
