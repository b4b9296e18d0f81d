"""Least squares on a B-spline basis, worked on a variable's distinct values."""

import numpy as np
import scipy  # its slow modules then load on first use

from mvpa_core.checks import Floats
from mvpa_core.components.levels import Level

ROUNDING = 1e-10


class Spline:
    """values are the sorted distinct values of column, and counts how often each occurs."""

    def __init__(self, level: Level, column: Floats, values: Floats, counts: Floats) -> None:
        low, high = values[0], values[-1]
        inner = np.unique(np.quantile(column, np.linspace(0, 1, level.n_knots + 2)[1:-1]))
        ends = level.degree + 1
        knots = np.concatenate([[low] * ends, inner[(inner > low) & (inner < high)], [high] * ends])
        design = scipy.interpolate.BSpline.design_matrix(values, knots, level.degree).toarray()
        self.start = design @ np.arange(1.0, design.shape[1] + 1)

        root = np.sqrt(counts)[:, None]
        left, sizes, _ = np.linalg.svd(design * root, full_matrices=False)
        self.basis = left[:, sizes > ROUNDING * sizes[0]] / root
        self.to_coefficients = self.basis.T * counts

        self.steps: Floats | None = None
        if level.kind == "monotone":
            steps = np.diff(self.basis, axis=0)
            lengths = np.linalg.norm(steps, axis=1)
            # Equal lengths keep close values from making the constraints ill-conditioned.
            self.steps = steps[lengths > ROUNDING] / lengths[lengths > ROUNDING, None]

    def project(self, means: Floats) -> Floats:
        """Return the allowed curve nearest to a target with these means at the distinct values."""
        coefficients = self.to_coefficients @ means
        if self.steps is not None and (self.steps @ coefficients).min() < 0:
            coefficients += scipy.optimize.nnls(self.steps.T, -coefficients)[0] @ self.steps
        return self.basis @ coefficients
