"""The prediction errors of a batch of splits, for 0, 1, 2 ... components in turn."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mvpa_core.checks import Floats, Mask
from mvpa_core.pls.batches import Batch, RowBatch, cheaper_route
from mvpa_core.pls.data import ROUNDING, RegressionData
from mvpa_core.pls.kernel import components
from mvpa_core.scaling import ratio


class ErrorSums(NamedTuple):
    """Sums over the validation rows of each split. absolute is None unless it was asked for."""

    squared: Floats
    absolute: Floats | None


def error_sums(
    data: RegressionData, mask: Mask, n_components: int, *, absolute: bool
) -> Iterator[ErrorSums]:
    """Yield the errors of each count from 0, until no split has another component."""
    if not data.is_wide:
        batch = cheaper_route(data, n_components)(data, mask)
        yield from batch_error_sums(batch, data, n_components, absolute=absolute)
        return
    scaled = None if _shares_row_products(data) else RowBatch(data, mask)
    for residuals in residuals_in_row_space(data, mask, n_components, scaled):
        yield held_out_sums(residuals, mask, absolute=absolute)


def held_out_sums(residuals: Floats, mask: Mask, *, absolute: bool) -> ErrorSums:
    errors = residuals * ~mask
    return ErrorSums(np.vecdot(errors, errors), np.abs(errors).sum(axis=1) if absolute else None)


def error_work(data: RegressionData, n_components: int) -> float:
    """Estimate the floating-point operations that the errors of one split cost."""
    if _shares_row_products(data):
        return n_components * data.n_rows * (2 * data.n_rows + 40 * n_components + 400)
    return cheaper_route(data, n_components).work(data, n_components)


def error_batch_size(data: RegressionData, n_components: int) -> int:
    if not data.is_wide:
        return cheaper_route(data, n_components).best_size(data, n_components)
    per_variable = 0 if _shares_row_products(data) else RowBatch.floats_per_split(data, 0)
    return RowBatch.size_for(data, per_variable + (n_components + 10) * data.n_rows)


def _shares_row_products(data: RegressionData) -> bool:
    return data.is_wide and data.scaling != "calibration"


def batch_error_sums(
    batch: Batch, judged: RegressionData, n_components: int, *, absolute: bool
) -> Iterator[ErrorSums]:
    """Yield the errors on judged, whose calibration rows must have the batch's own residuals."""
    # The residual is a combination of the columns, so its squares over all rows follow from Z'Z.
    residual = batch.net_outcome()
    calibration_squares = batch.y_squares.copy()

    def current() -> ErrorSums:
        all_squares = np.vecdot(residual @ judged.cross_products, residual)
        squared = np.maximum(all_squares - calibration_squares, 0.0)
        return ErrorSums(squared, _absolute_sum(judged, batch.mask, residual) if absolute else None)

    yield current()
    for component in components(batch, n_components):
        residual -= component.q[:, None] * component.u
        calibration_squares -= component.explained_y
        yield current()


def _absolute_sum(data: RegressionData, mask: Mask, residual: Floats) -> Floats:
    total = np.zeros(len(residual))
    for rows in data.blocks:
        errors = residual @ data.columns[rows].T
        total += np.vecdot(np.abs(errors, out=errors), ~mask[:, rows])
    return total


def residuals_in_row_space(
    data: RegressionData, mask: Mask, n_components: int, batch: Batch | None
) -> Iterator[Floats]:
    """Run PLS on the scores alone, t = XX'e, which is cheaper when rows are fewer than variables.

    Yields the residuals e of all rows, (n_splits, n_samples), for each count from 0. batch brings
    each split's own scaling and covariates. Without it, all splits share one XX'.
    """
    calibrates, size = mask.astype(float), mask.sum(axis=1, keepdims=True)
    removed = [np.broadcast_to(size[..., None] ** -0.5, (len(mask), 1, data.n_rows))]  # the mean
    if batch is None:
        squared_factor, trace = None, calibrates @ np.diagonal(data.row_products)
    else:
        squared_factor = batch.factor**2
        trace = np.vecdot(batch.unadjusted_squares, squared_factor)
        removed += batch.covariate_scores()
    # The trace of XX' bounds how long a t can be. Far below that, only rounding error is left.
    shortest = (ROUNDING / 100 * trace) ** 2 * (calibrates @ data.y**2)
    scores = np.concatenate([*removed, np.empty((len(mask), n_components, data.n_rows))], axis=1)
    first = scores.shape[1] - n_components
    residuals = data.y - np.vecmat(
        np.matvec(scores[:, :first], data.y * calibrates), scores[:, :first]
    )
    usable = np.ones(len(mask), dtype=bool)
    yield residuals
    for a in range(first, first + n_components):
        e = residuals * calibrates
        if squared_factor is None:
            t = e @ data.row_products
        else:
            weights = e @ data.columns
            weights *= squared_factor
            t = weights @ data.columns.T
        for _ in range(2):  # the second pass removes the rounding error of the first
            t -= np.vecmat(np.matvec(scores[:, :a], t * calibrates), scores[:, :a])
        tt = np.vecdot(t * calibrates, t)
        usable &= tt > shortest
        if not usable.any():
            return
        scores[:, a] = t * ratio(1.0, np.sqrt(tt) * usable)[:, None]
        residuals = residuals - np.vecdot(scores[:, a], e)[:, None] * scores[:, a]
        yield residuals
