"""The transformations open to each variable of a table, and the nearest one to a target."""

from copy import copy
from typing import Self

import numpy as np
import scipy  # its slow modules then load on first use
from numpy.typing import NDArray

from mvpa_core.checks import Floats
from mvpa_core.components.levels import Level
from mvpa_core.components.splines import Spline

# Targets are no longer than 1, so their means lie within ±1.
ORDINAL_GAP = 3.0
SHORTEST = 1e-10


class Transformations:
    """Tables are (n_features, n_samples) here, with centred rows of unit length.

    The distinct values of all transformed variables are numbered in one series, so that a round
    takes one tally and one isotonic regression however many variables there are.
    """

    def __init__(self, table: Floats, levels: list[Level]) -> None:
        self.free = np.flatnonzero([level.kind != "numeric" for level in levels])
        self.codes = np.empty((len(self.free), len(table)), dtype=np.intp)
        self.splines: list[tuple[slice, Spline]] = []
        start = table.T.copy()
        ordinal_of_code: list[int] = []
        for codes, variable in zip(self.codes, self.free.tolist(), strict=True):
            level, column = levels[variable], table[:, variable]
            values, ranks, counts = np.unique(column, return_inverse=True, return_counts=True)
            first = len(ordinal_of_code)
            codes[:], start[variable] = first + ranks, ranks
            ordinal_of_code += [variable if level.kind == "ordinal" else -1] * len(values)
            if level.is_spline:
                spline = Spline(level, column, values, counts.astype(np.float64))
                self.splines.append((slice(first, first + len(values)), spline))
                start[variable] = spline.start[ranks]
        self.start = unit_rows(start)
        self.counts = np.bincount(self.codes.ravel()).astype(np.float64)
        owners = np.array(ordinal_of_code, dtype=np.intp)
        self.ordinal = np.flatnonzero(owners >= 0)
        # Lifting each variable above the one before keeps the regression from pooling across them.
        self.lift = ORDINAL_GAP * owners[self.ordinal]

    def shuffled(self, orders: NDArray[np.intp]) -> Self:
        """Reorder each variable's rows by orders (n_features, n_samples). Knots do not move."""
        moved = copy(self)
        moved.start = np.take_along_axis(self.start, orders, axis=1)
        moved.codes = np.take_along_axis(self.codes, orders[self.free], axis=1)
        return moved

    def update(self, variables: Floats, targets: Floats) -> None:
        """Move the free variables to the transformations nearest targets (n_free, n_samples)."""
        means = np.bincount(self.codes.ravel(), targets.ravel()) / self.counts
        if len(self.ordinal):
            lifted, weights = means[self.ordinal] + self.lift, self.counts[self.ordinal]
            means[self.ordinal] = (
                scipy.optimize.isotonic_regression(lifted, weights=weights).x - self.lift
            )
        for codes, spline in self.splines:
            means[codes] = spline.project(means[codes])
        nearest = means[self.codes]
        # Constant columns would fit perfectly, so a mean left by rounding grows with every round.
        nearest -= nearest.mean(axis=1, keepdims=True)
        lengths = np.sqrt(np.vecdot(nearest, nearest))
        varies = lengths > SHORTEST
        variables[self.free[varies]] = nearest[varies] / lengths[varies, None]


def unit_rows(variables: Floats) -> Floats:
    centred = variables - variables.mean(axis=1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)
