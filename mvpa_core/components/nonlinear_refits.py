"""Nonlinear PCA of shuffled and resampled rows. Every refit repeats the whole optimization."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mvpa_core.checks import Floats, constant_columns
from mvpa_core.column_names import Names
from mvpa_core.components.alignment import procrustes
from mvpa_core.components.linear_refits import counts_without
from mvpa_core.components.nonlinear import NonlinearPCA, solve
from mvpa_core.components.optimal_scaling import MAX_ROUNDS, OptimalScaling, Scaled
from mvpa_core.components.transformations import Transformations


class NonlinearRefits:
    """See Refits for what each member means."""

    def __init__(self, table: Floats, scaling: OptimalScaling, names: Names) -> None:
        self.table, self.scaling, self.names, self.k = table, scaling, names, scaling.k
        self.seconds_per_fit = self.seconds_per_left_out = scaling.seconds_per_fit
        self.seconds_per_variable, self.seconds_per_shuffle = 0.0, scaling.seconds_per_fit
        self._converged: list[bool] = []  # a list, because threads add to it

    @cached_property
    def observed(self) -> NonlinearPCA:
        return solve(self.table, self.scaling, self.names)

    @property
    def notes(self) -> tuple[str, ...]:
        if not (n_unconverged := self._converged.count(False)):
            return self.observed.notes
        unconverged = (
            f"{n_unconverged:,} of the refits had not settled after {MAX_ROUNDS:,} rounds, "
            "and were used as they stood."
        )
        return (*self.observed.notes, unconverged)

    def shuffled_explained(self, orders: NDArray[np.intp]) -> Floats:
        return (self.shuffled_loadings(orders) ** 2).mean(axis=1)

    def shuffled_loadings(self, orders: NDArray[np.intp]) -> Floats:
        return np.array([self._shuffled(order) for order in orders])

    def shuffler_of(self, variable: int) -> Callable[[NDArray[np.intp]], Floats]:
        n_rows, n_features = self.table.shape
        is_shuffled = np.arange(n_features)[:, None] == variable

        def aligned_row(orders: NDArray[np.intp]) -> Floats:
            fits = [self._shuffled(np.where(is_shuffled, o, np.arange(n_rows))) for o in orders]
            return procrustes(np.array(fits), self.observed.standardized_loadings)[:, variable]

        return aligned_row

    def resampled(self, counts: Floats) -> Floats:
        fits = []
        for resample in counts.astype(np.intp):
            rows = np.repeat(np.arange(len(resample)), resample)
            if not constant_columns(self.table[rows]).any():
                fits.append(self.refit(self.table[rows], rows).loadings)
        return np.reshape(fits, (-1, self.table.shape[1], self.k))

    def left_out(self, rows: range) -> Floats:
        return self.resampled(counts_without(rows, len(self.table)))

    def refit(self, table: Floats, rows: NDArray[np.intp]) -> Scaled:
        """Fit another table, whose rows stand for these rows of the observed one."""
        allowed = Transformations(table, self.scaling.levels)
        return self._fit(allowed, self.observed.transformed[rows].T)

    @cached_property
    def _allowed(self) -> Transformations:
        return Transformations(self.table, self.scaling.levels)

    def _shuffled(self, orders: NDArray[np.intp]) -> Floats:
        reference = np.take_along_axis(self.observed.transformed.T, orders, axis=1)
        return self._fit(self._allowed.shuffled(orders), reference).loadings

    def _fit(self, allowed: Transformations, reference: Floats) -> Scaled:
        fit = self.scaling.fit(allowed)
        self._converged.append(bool(fit.converged))
        # No rotation undoes the flip of one variable, and the first category cannot decide its
        # sign here: that category may be absent, or so near 0 that it changes sides by chance.
        signs = self.scaling.signs_towards(fit.variables, reference)
        return replace(fit, variables=fit.variables * signs, loadings=fit.loadings * signs)
