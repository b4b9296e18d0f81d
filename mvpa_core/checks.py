"""The error that bad input raises, and the checks that every method shares."""

from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]

MIN_ROWS = 3
# Sums of squares of sums of squares must stay inside the range of a float.
LARGEST_VALUE = 1e50


class DataError(ValueError):
    """The data or settings cannot give an answer. The message says what to change."""


def as_matrix(values: ArrayLike, name: str) -> Floats:
    """Return finite numbers as (n_samples, n_features). A vector becomes one column."""
    try:
        matrix = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise DataError(f"{name} must hold numbers only, in rows of equal length.") from None
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise DataError(f"{name} must be a table of subjects (rows) by at least one variable.")
    if len(matrix) < MIN_ROWS:
        raise DataError(f"{name} has {len(matrix)} rows, and at least {MIN_ROWS} are needed.")
    if not (matrix.min() >= -LARGEST_VALUE and matrix.max() <= LARGEST_VALUE):
        row, column = np.argwhere(~(np.abs(matrix) <= LARGEST_VALUE))[0]
        fault = "a missing" if np.isnan(matrix[row, column]) else "an infinite or enormous"
        raise DataError(
            f"{name} has {fault} value in row {row + 1}, column {column + 1}. "
            "Correct it or leave that row out."
        )
    return matrix


def as_regression(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """Return predictors (n_samples, n_features) and an outcome (n_samples,) that can be fitted."""
    predictors, outcome = as_matrix(X, "The table of predictors"), as_matrix(y, "The outcome")
    if outcome.shape[1] != 1:
        raise DataError(f"The outcome must be one column, not {outcome.shape[1]}.")
    if len(outcome) != len(predictors):
        raise DataError(
            f"The predictors have {len(predictors)} rows and the outcome has {len(outcome)}. "
            "They must describe the same subjects."
        )
    if constant_columns(outcome)[0]:
        raise DataError("The outcome has the same value in every row, so nothing can explain it.")
    return predictors, outcome[:, 0]


def as_count(value: Any, name: str, *, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise DataError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def constant_columns(X: Floats) -> Mask:
    """Flag the columns that vary by no more than rounding, such as 0.3 beside 0.1 + 0.2."""
    low, high = X.min(axis=0), X.max(axis=0)
    return high - low <= 1e-14 * np.maximum(np.abs(low), np.abs(high))
