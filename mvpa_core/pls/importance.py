"""How much each variable matters to a model: target projection and the measures built on it."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Literal, Self, TypeAlias

import numpy as np

from mvpa_core.checks import Floats
from mvpa_core.pls.batches import Batch
from mvpa_core.pls.kernel import Component
from mvpa_core.scaling import ratio

Measure: TypeAlias = Literal[
    "selectivity_fraction",
    "selectivity_ratio",
    "multivariate_correlation",
    "multivariate_covariance",
    "smc",
    "vip",
    "coefficients",
    "weights",
    "loadings",
]
MEASURE_RANGES: dict[Measure, tuple[float, float]] = {
    "selectivity_fraction": (-1.0, 1.0),
    "multivariate_correlation": (-1.0, 1.0),
    "weights": (-1.0, 1.0),
    "vip": (0.0, np.inf),
}
# A residual below this share of a variable's variance is rounding: the variable is fully explained.
FULLY_EXPLAINED = 1e-12


@dataclass(frozen=True)
class Importance:
    """The sums that every measure follows from, for a batch of fits.

    Each measure is a property of shape (n_splits, n_features). X is centred and scaled as it was
    for the fit. The scalars of a split are columns, (n_splits, 1).
    """

    b: Floats  # coefficients on the scaled X
    x_fitted: Floats  # X' times the fitted outcome
    weighted_squares: Floats  # sum over components of explained y times w squared
    x_squares: Floats  # of the unscaled X
    factor: Floats
    fitted_squares: Floats
    y_squares: Floats
    n_rows: Floats

    @classmethod
    def accumulate(cls, batch: Batch, components: Iterable[Component]) -> Self:
        b, z_fitted, weighted_squares = np.zeros((3, *batch.factor.shape))
        fitted_squares = np.zeros((len(b), 1))
        for component in components:
            slope, explained = component.q[:, None], component.explained_y[:, None]
            b += slope * component.r
            z_fitted += slope * component.zt
            squares = component.w**2
            weighted_squares += squares * ratio(explained, squares.sum(axis=1, keepdims=True))
            fitted_squares += explained
        return cls(
            b=b[:, :-2],
            x_fitted=(z_fitted * batch.factor)[:, :-2],
            weighted_squares=weighted_squares[:, :-2],
            x_squares=batch.squares[:, :-2],
            factor=batch.factor[:, :-2],
            fitted_squares=fitted_squares,
            y_squares=batch.y_squares[:, None],
            n_rows=batch.size[:, None],
        )

    @classmethod
    def stack(cls, parts: list[Self]) -> Self:
        return cls(*(np.vstack([getattr(part, f.name) for part in parts]) for f in fields(cls)))

    @cached_property
    def _length(self) -> Floats:
        return np.linalg.norm(self.b, axis=1, keepdims=True)

    @property
    def _total(self) -> Floats:
        return self.x_squares * self.factor**2

    @property
    def _share(self) -> Floats:
        share = ratio(self.x_fitted**2, self.fitted_squares * self._total)
        return np.where(share > 1 - FULLY_EXPLAINED, 1.0, share)

    @property
    def coefficients(self) -> Floats:
        return self.b * self.factor

    @property
    def weights(self) -> Floats:
        return ratio(self.b, self._length)

    @property
    def loadings(self) -> Floats:
        return ratio(self.x_fitted * self._length, self.fitted_squares)

    @property
    def selectivity_fraction(self) -> Floats:
        return np.copysign(self._share, self.x_fitted)

    @property
    def selectivity_ratio(self) -> Floats:
        share = self._share
        with np.errstate(divide="ignore"):
            return np.copysign(share / (1 - share), self.x_fitted)

    @property
    def multivariate_correlation(self) -> Floats:
        r_squared = np.minimum(ratio(self.fitted_squares, self.y_squares), 1.0)
        return np.copysign(np.sqrt(self._share * r_squared), self.x_fitted)

    @property
    def multivariate_covariance(self) -> Floats:
        return self.multivariate_correlation * np.sqrt(ratio(self.y_squares, self.x_squares))

    @property
    def smc(self) -> Floats:
        per_length = ratio(self.b, self._length**2)
        explained, total = per_length**2 * self.fitted_squares, self._total
        residual = total - 2 * per_length * self.x_fitted + explained
        exact = (residual <= FULLY_EXPLAINED * total) & (total > 0)
        statistic = np.where(exact, np.inf, (self.n_rows - 2) * ratio(explained, residual))
        return np.copysign(statistic, self.x_fitted)

    @property
    def vip(self) -> Floats:
        return np.sqrt(self.b.shape[1] * ratio(self.weighted_squares, self.fitted_squares))
