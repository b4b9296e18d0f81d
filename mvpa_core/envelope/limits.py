"""Confidence limits and p-values for a matrix of coefficients."""

from dataclasses import dataclass, replace

import numpy as np
import scipy  # its slow stats module then loads on first use

from mvpa_core.checks import Floats, Mask
from mvpa_core.envelope.data import EnvelopeData


@dataclass(frozen=True)
class CoefficientLimits:
    """Matrices in original units. All but the estimate are NaN where there is no test."""

    estimate: Floats
    low: Floats
    high: Floats
    p_value: Floats
    to_standardized: Floats

    @property
    def significant(self) -> Mask:
        """The cells whose interval excludes zero."""
        return (self.low > 0) | (self.high < 0)

    @property
    def adjusted_p(self) -> Floats:
        """Adjusted by Benjamini and Hochberg's method, within this matrix."""
        adjusted, tested = self.p_value.copy(), ~np.isnan(self.p_value)
        adjusted[tested] = scipy.stats.false_discovery_control(self.p_value[tested])
        return adjusted

    @property
    def standardized(self) -> "CoefficientLimits":
        factor = self.to_standardized
        return replace(
            self,
            estimate=self.estimate * factor,
            low=self.low * factor,
            high=self.high * factor,
            to_standardized=np.ones_like(factor),
        )


def t_limits(estimate: Floats, se: Floats, df: float, level: float) -> Floats:
    """Stack low, high and p-value. Infinite df gives the normal distribution."""
    se = np.where(se > 0, se, np.nan)
    margin = scipy.stats.t.ppf((1 + level) / 2, df) * se
    p_value = 2 * scipy.stats.t.sf(np.abs(estimate / se), df)
    return np.array([estimate - margin, estimate + margin, p_value])


def percentile_limits(replicates: Floats, level: float) -> Floats:
    """Stack low, high and p-value. The limits lie at ranks (m + 1)(1 ± level) / 2.

    This reorders each coefficient's replicates.
    """
    shares = [(1 - level) / 2, (1 + level) / 2]
    # The replicates can fill much of the memory, so they are sorted where they lie.
    low, high = np.quantile(replicates, shares, 0, overwrite_input=True, method="weibull")
    beyond = np.minimum(np.sum(replicates <= 0, axis=0), np.sum(replicates >= 0, axis=0))
    p_value = np.minimum(1, 2 * (1 + beyond) / (len(replicates) + 1))
    return np.where(replicates.any(axis=0), [low, high, p_value], np.nan)


def least_squares_limits(data: EnvelopeData, level: float) -> tuple[Floats, Floats]:
    """Return the estimate and its exact t limits, in original units."""
    solver = np.linalg.pinv(data.X / data.x_sd) / data.x_sd[:, None]
    estimate, df = solver @ data.Y, len(data.X) - 1 - data.X.shape[1]
    noise = np.sum((data.Y - data.X @ estimate) ** 2, axis=0) / df
    se = np.sqrt(np.outer(np.vecdot(solver, solver), noise))
    estimate = estimate * data.to_original
    return estimate, t_limits(estimate, se * data.to_original, df, level)


def split_limits(
    data: EnvelopeData, estimate: Floats, limits: Floats
) -> tuple[CoefficientLimits, CoefficientLimits]:
    """Divide the rows between the predictors and the covariates."""
    fields = np.array([estimate, *limits, data.to_standardized / data.to_original])
    predictors, covariates = np.hsplit(fields, [len(data.layout.predictors)])
    return CoefficientLimits(*predictors), CoefficientLimits(*covariates)
