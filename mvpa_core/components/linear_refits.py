"""Linear PCA of shuffled and resampled rows, many tables at a time."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mvpa_core.checks import Floats
from mvpa_core.components.eigen import covariance_loadings, leading_loadings, smaller_gram
from mvpa_core.components.one_shuffled import HALVINGS, FactoredTable, OneShuffled
from mvpa_core.components.solution import retained_components
from mvpa_core.principal_components import PCA
from mvpa_core.scaling import centre, ratio, sums_of_squares
from mvpa_core.workload import estimate_seconds

# A resampled column is constant when its spread is below this share of its distance from 0.
ROUNDING = 1e-12
# Subtracting a row that holds all but this share of a column's variance would leave only noise.
SMALLEST_REMAINDER = 1e-4


class LinearRefits:
    """See Refits for what each member means."""

    def __init__(self, table: Floats, k: int, *, standardize: bool) -> None:
        self.table, self.k, self.standardize = table, k, standardize
        # Shuffling keeps means and variances, so once is enough.
        self.variables = np.ascontiguousarray(centre(table, standardize=standardize).T)
        self.squares = sums_of_squares(self.variables.T)
        n_rows, n_features = table.shape
        size = min(table.shape)
        self.is_tall = n_rows > n_features
        self.seconds_per_fit = estimate_seconds(
            products=table.size * size / 2, values=10 * table.size, eigen_size=size
        )
        self.seconds_per_left_out = (
            estimate_seconds(eigen_size=size) if self.is_tall else self.seconds_per_fit
        )
        self.seconds_per_variable = estimate_seconds(eigen_size=2 * size)
        self.seconds_per_shuffle = estimate_seconds(
            products=n_rows * size, values=10 * n_rows + k * (HALVINGS * size + 2000)
        )

    @cached_property
    def observed(self) -> PCA:
        return retained_components(self.table, self.k, standardize=self.standardize)

    @property
    def notes(self) -> tuple[str, ...]:
        return ()

    def shuffled_explained(self, orders: NDArray[np.intp]) -> Floats:
        values = np.linalg.eigvalsh(smaller_gram(self._shuffled(orders)))
        return values[:, : -self.k - 1 : -1] / self.squares.sum()

    def shuffled_loadings(self, orders: NDArray[np.intp]) -> Floats:
        return leading_loadings(self._shuffled(orders), self.k) / np.sqrt(self.squares)[:, None]

    def shuffler_of(self, variable: int) -> Callable[[NDArray[np.intp]], Floats]:
        return OneShuffled(self._factored, variable)

    def resampled(self, counts: Floats) -> Floats:
        means = counts @ self.variables.T / counts.sum(axis=1, keepdims=True)
        tables = self.variables - means[..., None]
        tables *= np.sqrt(counts)[:, None]
        lengths = np.sqrt(np.vecdot(tables, tables))
        varies = (lengths > ROUNDING * np.sqrt(counts.shape[1]) * np.abs(means)).all(axis=1)
        scale = ratio(1.0, lengths)[..., None]
        if self.standardize:
            tables *= scale
        loadings = leading_loadings(tables, self.k)
        return (loadings if self.standardize else loadings * scale)[varies]

    def left_out(self, rows: range) -> Floats:
        n_rows = len(self.table)
        removed = self.variables.T[rows] * np.sqrt(n_rows / (n_rows - 1))
        remainders = self.squares - removed**2
        if not self.is_tall or (remainders < SMALLEST_REMAINDER * self.squares).any():
            return self.resampled(counts_without(rows, n_rows))
        covariances = self._cross_products - removed[..., None] * removed[:, None]
        scale = 1 / np.sqrt(remainders)[..., None]
        if self.standardize:
            return covariance_loadings(covariances * scale * scale.mT, self.k)
        return covariance_loadings(covariances, self.k) * scale

    @cached_property
    def _cross_products(self) -> Floats:
        return self.variables @ self.variables.T

    @cached_property
    def _factored(self) -> FactoredTable:
        return FactoredTable(self.variables, self.observed.standardized_loadings)

    def _shuffled(self, orders: NDArray[np.intp]) -> Floats:
        n_features, n_rows = self.variables.shape
        return self.variables.take(orders + n_rows * np.arange(n_features)[:, None])


def counts_without(rows: range, n_rows: int) -> Floats:
    """Return the row counts (len(rows), n_samples) that leave out each of rows in turn."""
    return (np.array(rows)[:, None] != np.arange(n_rows)).astype(np.float64)
