"""Predictors, covariates and responses, checked and scaled once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mvpa_core.checks import DataError, Floats, constant_columns
from mvpa_core.covariates import project_covariates
from mvpa_core.named_columns import (
    RANK_TOLERANCE,
    Variable,
    code_columns,
    column_names,
    dependent_columns,
    listing,
    read_columns,
    read_numbers,
    require_same_rows,
)
from mvpa_core.scaling import centre

EnvelopeMethod: TypeAlias = Literal[
    "eppls", "ppls", "epls", "pls", "ridge", "pcr", "ols", "covariates"
]
WITH_LIKELIHOOD = ("eppls", "epls")
# These treat the covariates as further predictors.
POOLED = ("epls", "pls", "pcr")
FEWEST_SPARE_ROWS = 4
REMEDY = "Use fewer variables, or PPLS."


@dataclass(frozen=True)
class EnvelopeLayout:
    """What the rows and columns of the results stand for."""

    predictor_variables: tuple[Variable, ...]
    covariate_variables: tuple[Variable, ...]
    responses: tuple[str, ...]

    @property
    def predictors(self) -> tuple[str, ...]:
        return column_names(self.predictor_variables)

    @property
    def covariates(self) -> tuple[str, ...]:
        return column_names(self.covariate_variables)

    @property
    def columns(self) -> list[str]:
        return [*self.predictors, *self.covariates, *self.responses]

    def code(self, X1: ArrayLike, X2: ArrayLike | None) -> Floats:
        """Code new rows as (n_samples, predictors and then covariates)."""
        parts = [code_columns(X1, self.predictor_variables, "Predictor")]
        if self.covariate_variables:
            if X2 is None:
                raise DataError(f"The model also needs {listing(self.covariates)}.")
            parts.append(code_columns(X2, self.covariate_variables, "Covariate"))
        require_same_rows(parts)
        return np.hstack(parts)


@dataclass(frozen=True)
class EnvelopeData:
    """X (predictors, then covariates) and Y are centred, and divided by x_unit and y_unit.

    The first n_reduced columns of X are those whose dimension the method reduces.
    """

    layout: EnvelopeLayout
    standardize: bool
    n_reduced: int
    X: Floats
    x_mean: Floats
    x_unit: Floats
    Y: Floats
    y_mean: Floats
    y_unit: Floats

    @cached_property
    def x_sd(self) -> Floats:
        return self.X.std(axis=0, ddof=1)

    @cached_property
    def y_sd(self) -> Floats:
        return self.Y.std(axis=0, ddof=1)

    @property
    def to_original(self) -> Floats:
        """Multipliers from fitted coefficients to the units given."""
        return self.y_unit / self.x_unit[:, None]

    @property
    def to_standardized(self) -> Floats:
        """To SDs of the response per SD of the column, or per step of a two-valued covariate."""
        low, high = self.X.min(axis=0), self.X.max(axis=0)
        two_valued = ((low == self.X) | (high == self.X)).all(axis=0)
        two_valued[: len(self.layout.predictors)] = False
        return np.where(two_valued, high - low, self.x_sd)[:, None] / self.y_sd

    def for_method(self, method: EnvelopeMethod) -> "EnvelopeData":
        n_reduced = self.X.shape[1] if method in POOLED else len(self.layout.predictors)
        return replace(self, n_reduced=n_reduced)

    def obstacle(self, method: EnvelopeMethod, *, n_fitted: int | None = None) -> str | None:
        """Say why a method cannot be fitted to these data, or to n_fitted of their rows."""
        columns, names = self.for_method(method).inverted_columns(method)
        needed = len(names) + (2 if method == "ols" else 1)
        if (n_fitted or len(self.X)) < needed:
            available = f"a training set has {n_fitted}" if n_fitted else f"there are {len(self.X)}"
            return (
                f"With this many variables, {method.upper()} needs at least {needed} rows, and "
                f"{available}."
            )
        if names and (tied := _collinear(columns, names)):
            return f"{listing(tied)} are exact combinations of each other."
        return None

    def inverted_columns(self, method: EnvelopeMethod) -> tuple[Floats, list[str]]:
        """Return the columns that a method needs to be linearly independent, with their names."""
        first = 0 if method in (*WITH_LIKELIHOOD, "ols") else self.n_reduced
        last = None if method in (*WITH_LIKELIHOOD, "ridge") else self.X.shape[1]
        return np.hstack([self.X, self.Y])[:, first:last], self.layout.columns[first:last]

    @property
    def has_collinear_predictors(self) -> bool:
        """False for wide data, where every column is a combination of the others."""
        return self.X.shape[1] < len(self.X) and bool(_collinear(self.X, self.layout.columns))


def read_tables(
    X1: ArrayLike, X2: ArrayLike | None, Y: ArrayLike, standardize: bool
) -> EnvelopeData:
    predictors, predictor_variables = read_numbers(X1, "Predictor")
    responses, response_variables = read_numbers(Y, "Response")
    covariates, covariate_variables = (
        (predictors[:, :0], ())
        if X2 is None or getattr(X2, "size", None) == 0
        else read_columns(X2, "Covariate")
    )
    require_same_rows([predictors, covariates, responses])
    layout = EnvelopeLayout(
        predictor_variables, covariate_variables, column_names(response_variables)
    )
    if len(responses) <= covariates.shape[1] + FEWEST_SPARE_ROWS:
        raise DataError(
            f"{len(responses)} rows are too few for {covariates.shape[1]} covariate columns. "
            f"At least {covariates.shape[1] + FEWEST_SPARE_ROWS + 1} are needed."
        )
    X = np.hstack([predictors, covariates])
    names = np.array(layout.columns)
    if (constant := constant_columns(np.hstack([X, responses]))).any():
        raise DataError(f"Remove {listing(names[constant])}: every row has the same value.")
    if covariates.size:
        _check_covariates(np.hstack([predictors, responses]), covariates, layout)

    def scaled(values: Floats) -> tuple[Floats, Floats, Floats]:
        unit = values.std(axis=0, ddof=1) if standardize else np.ones(values.shape[1])
        return centre(values) / unit, values.mean(axis=0), unit

    return EnvelopeData(layout, standardize, predictors.shape[1], *scaled(X), *scaled(responses))


def _check_covariates(others: Floats, covariates: Floats, layout: EnvelopeLayout) -> None:
    if tied := _collinear(covariates, list(layout.covariates)):
        raise DataError(
            f"The covariates {listing(tied)} are exact combinations of each other. Remove one."
        )
    explained = project_covariates(others, [covariates]).variance_fraction[-1] < RANK_TOLERANCE
    if explained.any():
        names = np.array([*layout.predictors, *layout.responses])[explained]
        raise DataError(
            f"The covariates explain {listing(names)} exactly. Remove one or the other."
        )


def _collinear(columns: Floats, names: list[str]) -> list[str]:
    return [names[column] for column in dependent_columns(centre(columns, standardize=True))[1]]
