"""Confidence limits from the spread of a measure over calibration sets."""

from typing import NamedTuple

import numpy as np

from mvpa_core.checks import DataError, Floats


class Interval(NamedTuple):
    low: Floats
    median: Floats
    high: Floats


def subsample_interval(
    values: Floats, *, odds: float, level: float | Floats, bounds: tuple[float, float]
) -> Interval:
    """Return limits for each column of values (n_splits, n_features).

    A statistic of m of the n rows varies about the full-data value with (n - m) / m times the
    variance that the full-data value has about the truth. Stretching the percentiles by the root
    of odds = m / (n - m) undoes that, so the limits hold at any calibration fraction. With an array
    of levels, low and high have a row for each.
    """
    levels = np.atleast_1d(level)
    if not ((levels > 0) & (levels < 1)).all():
        raise DataError(f"The confidence level must lie between 0 and 1, not {level}.")
    found = _quantiles(values, np.concatenate([[1.0], 1 - levels, 1 + levels]) / 2)
    median, (low, high) = found[0], found[1:].reshape(2, *np.shape(level), -1)

    def stretch(limit: Floats) -> Floats:
        finite = np.isfinite(median)
        centre = np.where(finite, median, 0.0)
        return np.where(finite, centre + np.sqrt(odds) * (limit - centre), limit).clip(*bounds)

    return Interval(stretch(low), median, stretch(high))


def _quantiles(values: Floats, shares: Floats) -> Floats:
    """Interpolate as np.quantile does, except that infinite values stay infinite, not NaN."""
    ordered = np.sort(np.ascontiguousarray(values.T), axis=1).T
    position = shares * (len(values) - 1)
    lower, upper = ordered[np.floor(position).astype(int)], ordered[np.ceil(position).astype(int)]
    weight = (position % 1)[:, None]
    with np.errstate(invalid="ignore"):
        between = lower + weight * (upper - lower)
    return np.where(np.isfinite(between), between, np.where(weight < 0.5, lower, upper))
