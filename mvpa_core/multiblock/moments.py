"""Means and covariances for a batch of resamples, each given as weights on the rows."""

from dataclasses import dataclass, replace

import numpy as np

from mvpa_core.checks import DataError, Floats, Mask
from mvpa_core.multiblock.data import MultiblockData
from mvpa_core.named_columns import listing
from mvpa_core.redrawing import batch_size
from mvpa_core.scaling import ratio

# In a resample, a column with less than this share of its full-data variance is constant.
CONSTANT = 1e-12
ROWS_IN_CACHE = 512


@dataclass(frozen=True)
class Moments:
    """Arrays have one row per resample, in the units of the standardized full data.

    covariance is None for PLS, which works on the rows and so copes with any number of columns.
    """

    row_shares: Floats
    x_mean: Floats
    x_sd: Floats
    y_mean: Floats
    y_sd: Floats
    with_y: Floats
    covariance: Floats | None

    def of_columns(self, kept: Mask) -> "Moments":
        return replace(
            self,
            x_mean=self.x_mean[:, kept],
            x_sd=self.x_sd[:, kept],
            with_y=self.with_y[:, kept],
            covariance=None if self.covariance is None else self.covariance[:, kept][:, :, kept],
        )

    def x_factor(self, data: MultiblockData) -> Floats:
        """The multipliers that give every block the same total variance, and X a total of 1."""
        layout = data.layout
        sizes = layout.sum_by_block(np.sign(self.x_sd))[:, layout.block_of_column]
        return ratio(1.0, self.x_sd * np.sqrt(data.n_varying_blocks * sizes))

    @property
    def y_factor(self) -> Floats:
        return 1 / (self.y_sd * np.sqrt(self.y_sd.shape[1]))

    def scores(self, data: MultiblockData, weights: Floats) -> Floats:
        """Apply one weight vector per resample to all rows, centred on the resample's means."""
        return weights @ data.X.T - np.vecdot(weights, self.x_mean)[:, None]


def weighted_moments(data: MultiblockData, weights: Floats) -> Moments:
    shares = weights / weights.sum(axis=1, keepdims=True)
    x_mean, y_mean = shares @ data.X, shares @ data.Y
    weighted_y = shares[:, None] * (data.Y.T - y_mean[:, :, None])
    with_y = (weighted_y.reshape(-1, len(data.X)) @ data.X).reshape(*y_mean.shape, -1).mT
    covariance = None
    if data.method == "redundancy":
        covariance = np.array([_products(data, row_shares) for row_shares in shares])
        covariance -= x_mean[:, :, None] * x_mean[:, None]
    x_sd, y_sd = _sd(shares @ data.squares, x_mean), _sd(shares @ data.Y**2, y_mean)
    return Moments(shares, x_mean, x_sd, y_mean, y_sd, with_y, covariance)


def outcomes_vary(data: MultiblockData, weights: Floats) -> Mask:
    shares = weights / weights.sum(axis=1, keepdims=True)
    return np.asarray(_sd(shares @ data.Y**2, shares @ data.Y).all(axis=1))


def resamples_per_batch(data: MultiblockData, n_components: int, batch: int | None) -> int:
    n_columns = data.X.shape[1]
    width = n_columns if data.method == "redundancy" else n_components + data.Y.shape[1]
    # Long tables need a few resamples at a time, or reading X takes longer than the arithmetic.
    return batch_size(batch, max(data.Y.size // 4, n_columns * width))


def require_enough(n_usable: int, wanted: int) -> None:
    if n_usable < wanted:
        raise DataError(
            "An outcome has the same value in nearly every row, so resamples often leave it "
            "nothing to explain. Remove that outcome, or add subjects in whom it differs."
        )


def resampling_notes(data: MultiblockData, n_redrawn: int, n_constant: Floats) -> list[str]:
    """Report the redrawn resamples, and for each column in how many it was constant."""
    notes = []
    if (affected := np.flatnonzero(n_constant * data.x_sd)).size:
        notes.append(
            f"Constant in up to {n_constant[affected].max():.0f} resamples, and given no weight "
            f"there: {listing(data.layout.columns[column] for column in affected)}."
        )
    if n_redrawn:
        notes.append(f"{n_redrawn} resamples were drawn again because an outcome was constant.")
    return notes


def _products(data: MultiblockData, shares: Floats) -> Floats:
    """Return X' diag(shares) X."""
    total, common = np.zeros_like(data.cross_products), shares.max()
    # A calibration set weighs its rows equally, so it is quicker to subtract the fewer others.
    subtract = np.count_nonzero(shares == common) > len(shares) / 2
    weights = common - shares if subtract else shares
    drawn = np.flatnonzero(weights)
    for start in range(0, len(drawn), ROWS_IN_CACHE):
        piece = drawn[start : start + ROWS_IN_CACHE]
        rows = data.X[piece]
        rows *= np.sqrt(weights[piece])[:, None]
        total += rows.T @ rows
    return common * data.cross_products - total if subtract else total


def _sd(mean_square: Floats, mean: Floats) -> Floats:
    variance = mean_square - mean**2
    return np.sqrt(np.where(variance > CONSTANT, variance, 0.0))
