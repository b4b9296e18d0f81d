"""The prediction errors of a batch of splits, for 0, 1, 2 ... components in turn."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mvpa_core.checks import Floats
from mvpa_core.pls.batches import Batch
from mvpa_core.pls.data import ROUNDING, RegressionData
from mvpa_core.pls.kernel import components
from mvpa_core.scaling import ratio


class ErrorSums(NamedTuple):
    """Sums over the validation rows of each split. absolute is None unless it was asked for."""

    squared: Floats
    absolute: Floats | None


def is_wide(data: RegressionData) -> bool:
    return data.n_features > data.n_rows


def error_sums(batch: Batch, n_components: int, *, absolute: bool) -> Iterator[ErrorSums]:
    """Yield the errors of each count from 0, until no split has another component."""
    if is_wide(batch.data):
        for residuals in _residuals_in_row_space(batch, n_components):
            errors = residuals * ~batch.mask
            yield ErrorSums(np.vecdot(errors, errors), np.abs(errors).sum(1) if absolute else None)
        return

    # The residual is a combination of the columns, so its squares over all rows follow from Z'Z.
    residual = np.zeros_like(batch.factor)
    residual[:, -2], residual[:, -1] = -batch.y_mean, 1.0
    calibration_squares = batch.y_squares.copy()

    def current() -> ErrorSums:
        all_squares = np.vecdot(residual @ batch.data.cross_products, residual)
        squared = np.maximum(all_squares - calibration_squares, 0.0)
        return ErrorSums(squared, _absolute_sum(batch, residual) if absolute else None)

    yield current()
    for component in components(batch, n_components):
        residual -= component.q[:, None] * component.u
        calibration_squares -= component.explained_y
        yield current()


def _absolute_sum(batch: Batch, residual: Floats) -> Floats:
    total = np.zeros(len(residual))
    for rows in batch.data.blocks:
        errors = residual @ batch.data.columns[rows].T
        total += np.vecdot(np.abs(errors, out=errors), ~batch.mask[:, rows])
    return total


def _residuals_in_row_space(batch: Batch, n_components: int) -> Iterator[Floats]:
    """Run PLS on the scores alone, t = XX'e, which is cheaper when rows are fewer than variables.

    Yields the residuals e of all rows, (n_splits, n_samples), for each count from 0.
    """
    data, calibrates = batch.data, batch.mask.astype(float)
    squared_factor = batch.factor**2
    # The trace of XX', which bounds how much one product can lengthen e.
    reach = np.vecdot(batch.squares, squared_factor) ** 2 * batch.y_squares
    residuals = data.y - batch.y_mean[:, None]
    scores = np.empty((len(calibrates), n_components + 1, data.n_rows))
    scores[:, 0] = 1 / np.sqrt(batch.size)[:, None]  # the intercept, which centres the others
    usable = batch.y_squares > 0
    yield residuals
    for a in range(1, n_components + 1):
        e = residuals * calibrates
        if data.scaling == "calibration":
            weights = e @ data.columns
            weights *= squared_factor
            t = weights @ data.columns.T
        else:
            t = e @ data.row_products
        for _ in range(2):  # the second pass removes the rounding error of the first
            t -= np.vecmat(np.matvec(scores[:, :a], t * calibrates), scores[:, :a])
        tt = np.vecdot(t * calibrates, t)
        usable &= tt > (ROUNDING / 100) ** 2 * reach
        if not usable.any():
            return
        scores[:, a] = t * ratio(1.0, np.sqrt(tt) * usable)[:, None]
        residuals = residuals - np.vecdot(scores[:, a], e)[:, None] * scores[:, a]
        yield residuals
