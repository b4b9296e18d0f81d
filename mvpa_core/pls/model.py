"""A PLS model of all rows, with its target projection."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from mvpa_core.checks import DataError, Floats, as_count, as_regression
from mvpa_core.pls.batches import RowBatch
from mvpa_core.pls.data import RegressionData
from mvpa_core.pls.importance import Importance, Measure
from mvpa_core.pls.kernel import Component, components


@dataclass(frozen=True)
class TargetProjection:
    """The one component that carries all of a model's prediction. All zeros with 0 components.

    scores is (n_samples,), explained_x is the share of the variance of X (as scaled for the fit)
    that the component explains, and every other field is (n_features,).
    """

    scores: Floats
    explained_x: float
    weights: Floats
    loadings: Floats
    selectivity_ratio: Floats
    selectivity_fraction: Floats
    multivariate_correlation: Floats
    multivariate_covariance: Floats
    smc: Floats


@dataclass(frozen=True)
class PLSModel:
    """explained_x and explained_y are fractions per component; coefficients have original units.

    With Z = (X - x_mean) * x_factor, scores (n_samples, k) is Z @ rotations, and the components
    account for scores @ x_loadings.T of Z.
    """

    n_components: int
    explained_x: Floats
    explained_y: Floats
    coefficients: Floats
    intercept: float
    vip: Floats
    target: TargetProjection
    notes: tuple[str, ...]
    x_mean: Floats
    x_factor: Floats
    rotations: Floats
    x_loadings: Floats
    scores: Floats

    @property
    def r_squared(self) -> float:
        """The fit to the rows that the model was made from."""
        return float(self.explained_y.sum())

    def importance(self, measure: Measure) -> Floats:
        """Look up any measure by name, as (n_features,)."""
        holder = self if measure in ("vip", "coefficients") else self.target
        return getattr(holder, measure)

    def predict(self, X: ArrayLike) -> Floats:
        """Predict the outcome for X (n_samples, n_features), given in original units."""
        rows = np.atleast_2d(np.asarray(X, dtype=float))
        if len(self.coefficients) == 1:
            rows = rows.reshape(-1, 1) if np.ndim(X) == 1 else rows
        if rows.shape[1] != len(self.coefficients):
            raise DataError(
                f"The model has {len(self.coefficients)} predictors, "
                f"and the new data have {rows.shape[1]}."
            )
        return rows @ self.coefficients + self.intercept


@dataclass(frozen=True)
class PLSPath:
    """measures holds (counts from 0, n_features) arrays. The others are fractions per component."""

    measures: dict[Measure, Floats]
    explained_x: Floats
    explained_y: Floats


def fit_pls(X: ArrayLike, y: ArrayLike, n_components: int, *, standardize: bool = True) -> PLSModel:
    """Regress y (n_samples,) on X (n_samples, n_features) by partial least squares.

    X is centred, and with standardize divided by its standard deviations. y is only centred.
    Where the data support fewer components than asked for, the model has those and a note.
    """
    requested = as_count(n_components, "The number of components", minimum=0)
    data, batch, found = _fit_all_rows(X, y, requested, standardize)
    importance = Importance.accumulate(batch, found)

    explained_x, explained_y = _explained(batch, found)
    total_x = np.sum(batch.squares * batch.factor**2)
    coefficients, loadings = importance.coefficients[0], importance.loadings[0]
    scores = data.X @ (importance.weights * importance.factor)[0]
    scores -= scores.mean()
    x_mean, y_mean = batch.means[0, :-2] + data.x_shift, batch.y_mean[0] + data.y_shift
    r, u, zt = (
        np.array([getattr(c, name)[0] for c in found]).reshape(-1, data.width).T
        for name in ("r", "u", "zt")
    )
    return PLSModel(
        x_mean=x_mean,
        x_factor=importance.factor[0],
        rotations=r[:-2],
        x_loadings=(zt * batch.factor.T / [c.tt[0] for c in found])[:-2],
        scores=data.columns @ u,
        n_components=len(found),
        explained_x=explained_x,
        explained_y=explained_y,
        coefficients=coefficients,
        intercept=float(y_mean - x_mean @ coefficients),
        vip=importance.vip[0],
        target=TargetProjection(
            scores=scores,
            explained_x=float(loadings @ loadings * (scores @ scores) / total_x) if found else 0.0,
            weights=importance.weights[0],
            loadings=loadings,
            selectivity_ratio=importance.selectivity_ratio[0],
            selectivity_fraction=importance.selectivity_fraction[0],
            multivariate_correlation=importance.multivariate_correlation[0],
            multivariate_covariance=importance.multivariate_covariance[0],
            smc=importance.smc[0],
        ),
        notes=() if len(found) == requested else (_why_fewer(data, requested, len(found)),),
    )


def pls_path(X: ArrayLike, y: ArrayLike, most: int, *, standardize: bool = True) -> PLSPath:
    """Fit every number of components up to most, or as far as the data allow, in one pass."""
    _, batch, found = _fit_all_rows(X, y, as_count(most, "The maximum", minimum=0), standardize)
    fits = list(Importance.at_counts(batch, found, range(len(found) + 1)))
    return PLSPath(
        {name: np.vstack([getattr(fit, name) for fit in fits]) for name in get_args(Measure)},
        *_explained(batch, found),
    )


def _fit_all_rows(
    X: ArrayLike, y: ArrayLike, count: int, standardize: bool
) -> tuple[RegressionData, RowBatch, list[Component]]:
    data = RegressionData(*as_regression(X, y), "calibration" if standardize else "none")
    batch = RowBatch(data, np.ones((1, data.n_rows), dtype=bool))
    return data, batch, list(components(batch, min(count, data.n_rows - 1, data.n_features)))


def _explained(batch: RowBatch, found: list[Component]) -> tuple[Floats, Floats]:
    """Each component's share of the variance of X, and of y."""
    of_x = np.array([np.sum((c.zt * batch.factor) ** 2) / c.tt[0] for c in found])
    of_y = np.array([c.explained_y[0] for c in found])
    return of_x / np.sum(batch.squares * batch.factor**2), of_y / batch.y_squares[0]


def _why_fewer(data: RegressionData, requested: int, found: int) -> str:
    if data.rank > found:
        reason = "the predictors hold nothing more that is related to the outcome"
    elif found == data.n_features:
        reason = "a model cannot have more components than predictors"
    elif found == data.n_rows - 1:
        reason = f"{data.n_rows} rows support no more"
    else:
        reason = (
            f"the {data.n_features} predictors have rank {found}: "
            "some are constant or exact combinations of others"
        )
    return f"The model has {found} of the {requested} components asked for, because {reason}."
