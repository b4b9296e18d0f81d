"""The statistics of MVPA Studio: arrays in, frozen dataclasses out. Rows are subjects."""

from mvpa_core.checks import DataError
from mvpa_core.covariates import CovariateProjection, covariate_correlations, project_covariates
from mvpa_core.pls.importance import Measure
from mvpa_core.pls.limits import Interval
from mvpa_core.pls.model import PLSModel, TargetProjection, fit_pls
from mvpa_core.pls.validation import PLSValidation, validate_pls
from mvpa_core.principal_components import PCA, pca
from mvpa_core.total_model import TotalModel, total_model

__all__ = [
    "PCA",
    "CovariateProjection",
    "DataError",
    "Interval",
    "Measure",
    "PLSModel",
    "PLSValidation",
    "TargetProjection",
    "TotalModel",
    "covariate_correlations",
    "fit_pls",
    "pca",
    "project_covariates",
    "total_model",
    "validate_pls",
]
