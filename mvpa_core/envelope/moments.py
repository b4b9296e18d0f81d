"""The covariates regressed out of a batch of resamples, each given as weights on the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mvpa_core.checks import Floats, Mask
from mvpa_core.envelope.data import EnvelopeData
from mvpa_core.named_columns import RANK_TOLERANCE
from mvpa_core.redrawing import batch_size
from mvpa_core.scaling import ratio


@dataclass(frozen=True)
class Moments:
    """Arrays have one row per resample, and moments divide by n.

    R1 and RY are the residuals of all rows, drawn or not, so they also give prediction errors.
    R1, and with it S and C, is multiplied by factor, which rescales a training fold.
    """

    data: EnvelopeData
    shares: Floats
    factor: Floats
    S2_inverse: Floats
    gamma: Floats
    B: Floats
    R1: Floats
    RY: Floats

    @cached_property
    def S(self) -> Floats:
        return _products(self.R1, self.shares, self.R1)

    @cached_property
    def C(self) -> Floats:
        return _products(self.R1, self.shares, self.RY)

    @cached_property
    def SY(self) -> Floats:
        return _products(self.RY, self.shares, self.RY)

    @cached_property
    def SY_inverse(self) -> Floats:
        return _inverse(self.SY, self.data.y_sd)

    @property
    def weighted_rows(self) -> Floats:
        """Rows whose cross-product is S."""
        return self.R1 * np.sqrt(self.shares)[..., None]

    def times(self, w: Floats) -> Floats:
        """Return S w, without forming S where it would be larger than the data."""
        if self.R1.shape[2] <= self.R1.shape[1]:
            return np.matvec(self.S, w)
        return np.vecmat(np.matvec(self.R1, w) * self.shares, self.R1)

    def left_over(self, slopes: Floats) -> Floats:
        """Return the covariance of R1 with what the slopes leave of RY."""
        return _products(self.R1, self.shares, self.RY - self.R1 @ slopes)

    def coefficients(self, slopes: Floats) -> Floats:
        """Stack β1, given as slopes on R1, on the β2 that goes with it."""
        beta1 = slopes * self.factor[..., None]
        return np.hstack([beta1, self.B - self.gamma @ beta1])

    def held_out_squares(self, slopes: Floats, held_out: Floats) -> Floats:
        """Sum the squared prediction errors, weighting rows by held_out."""
        errors = self.RY - self.R1 @ slopes
        return np.vecdot(held_out, np.vecdot(errors, errors))


def weighted_moments(data: EnvelopeData, weights: Floats, *, rescale: bool = False) -> Moments:
    shares, split = weights / weights.sum(axis=1, keepdims=True), data.n_reduced
    X1, X2, Y = (_centred(part, shares) for part in (data.X[:, :split], data.X[:, split:], data.Y))
    factor = np.ones((len(shares), split))
    if rescale and data.standardize:
        variance = np.vecmat(shares, X1**2)
        factor = ratio(1.0, np.sqrt(variance * (variance > RANK_TOLERANCE)))
    # The pseudo-inverse gives a level that is absent from a resample no weight there.
    S2_inverse = _inverse(_products(X2, shares, X2), data.x_sd[split:])
    gamma, B = (S2_inverse @ _products(X2, shares, part) for part in (X1, Y))
    R1 = (X1 - X2 @ gamma) * factor[:, None]
    return Moments(data, shares, factor, S2_inverse, gamma, B, R1, Y - X2 @ B)


def independent(columns: Floats, weights: Floats) -> Mask:
    """Flag the resamples in which no column is a combination of the others."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    centred = _centred(columns / columns.std(axis=0), shares)
    return positive_definite(_products(centred, shares, centred))


def positive_definite(standardized: Floats) -> Mask:
    return np.asarray((np.linalg.eigvalsh(standardized) > RANK_TOLERANCE).all(axis=1))


def resamples_per_batch(data: EnvelopeData, most: int, batch: int | None) -> int:
    return batch_size(batch, data.X.size + data.Y.size + most * data.X.shape[1] * data.Y.shape[1])


def _centred(columns: Floats, shares: Floats) -> Floats:
    return columns - (shares @ columns)[:, None]


def _products(left: Floats, shares: Floats, right: Floats) -> Floats:
    return left.mT @ (right * shares[..., None])


def _inverse(covariance: Floats, sd: Floats) -> Floats:
    """A pseudo-inverse whose idea of zero does not depend on the columns' units."""
    units = np.outer(sd, sd)
    values, vectors = np.linalg.eigh(covariance / units)
    return ratio(vectors, (values * (values > RANK_TOLERANCE))[:, None]) @ vectors.mT / units
