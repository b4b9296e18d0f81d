"""The total model: each variable's variance split into covariates, net target and residual."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mvpa_core.checks import DataError, Floats
from mvpa_core.covariates import CovariateProjection, project_covariates


@dataclass(frozen=True)
class TotalModel:
    """variance_fraction is (n_covariates + 2, n_features): the covariates, the net target component
    and the residual, as shares of each variable's original variance. Columns sum to 1.

    residuals is (n_samples, n_features): what neither the covariates nor the target explain.
    """

    variance_fraction: Floats
    residuals: Floats

    @property
    def remaining(self) -> Floats:
        """The share of each variable's original variance that is left after the covariates."""
        return self.variance_fraction[-2:].sum(axis=0)

    @property
    def explained(self) -> Floats:
        """The share of each variable's original variance that the net target component explains."""
        return self.variance_fraction[-2]


def total_model(projection: CovariateProjection, target_scores: ArrayLike) -> TotalModel:
    """Extend a projection by the target scores (n_samples,) of a model of its net data."""
    if np.shape(target_scores) != (len(projection.net),):
        raise DataError(f"Give one target score for each of the {len(projection.net)} rows.")
    target = project_covariates(projection.net, [target_scores])
    covariates, remaining = projection.variance_fraction[:-1], projection.variance_fraction[-1]
    return TotalModel(np.vstack([covariates, remaining * target.variance_fraction]), target.net)
