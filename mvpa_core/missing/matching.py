"""Predictive mean matching of one column: a Bayesian regression, then a donor for each gap."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from mvpa_core.checks import Floats

# A standardized predictor is constant or collinear when it has less variance than this of its own.
COLLINEAR = 1e-9
TIE = 1e-10


def draw_coefficients(
    cross_products: Floats, n_predictors: int, random: np.random.Generator
) -> Floats:
    """Return the least-squares and the drawn coefficients, as (2, n_predictors).

    cross_products is over the observed rows, of the intercept, the other predictors and then the
    target: one column, or a dummy for each category.
    """
    predictors, target = slice(n_predictors), slice(n_predictors, None)
    n_observed = cross_products[0, 0]
    # Pivoting leaves out the redundant predictors, so what remains is never singular.
    factor, pivots, rank, _ = lapack.dpstrf(
        cross_products[predictors, predictors], tol=COLLINEAR * n_observed
    )
    kept, factor = pivots[:rank] - 1, np.asfortranarray(factor[:rank, :rank])
    fitted = _solve(factor, cross_products[kept, target].T, transposed=True).T
    squares = cross_products.diagonal()[target]
    scores = np.ones(1) if len(squares) == 1 else _category_scores(fitted, squares)
    effects = fitted @ scores
    residual = max(float(squares @ scores**2 - effects @ effects), 0.0)
    sigma = np.sqrt(residual / random.chisquare(max(n_observed - rank, 1)))
    both = np.array([effects, effects + sigma * random.standard_normal(rank)])
    coefficients = np.zeros((2, n_predictors))
    coefficients[:, kept] = _solve(factor, both, transposed=False)
    return coefficients


def draw_donors(
    observed: Floats, wanted: Floats, n_donors: int, random: np.random.Generator
) -> NDArray[np.intp]:
    """For each wanted prediction, pick one of the n_donors nearest observed ones, by position."""
    order = observed.argsort()
    ranked = observed[order]
    width = min(2 * n_donors, len(ranked))
    first = np.minimum(np.maximum(ranked.searchsorted(wanted) - n_donors, 0), len(ranked) - width)
    nearest = np.abs(ranked[first[:, None] + np.arange(width)] - wanted[:, None]).argsort(axis=1)
    place, among_equals = random.random((2, len(wanted)))
    chosen = nearest[np.arange(len(wanted)), (place * min(n_donors, width)).astype(np.intp)]
    # Any row with the same prediction is as near, so each gap breaks ties afresh.
    prediction = ranked[first + chosen]
    low, high = (
        ranked.searchsorted(prediction - TIE),
        ranked.searchsorted(prediction + TIE, "right"),
    )
    return order[low + (among_equals * (high - low)).astype(np.intp)]


def _solve(upper: Floats, sides: Floats, *, transposed: bool) -> Floats:
    """Solve for each row in turn. Several at once would wake SciPy's threads to fight NumPy's."""
    return np.array([blas.dtrsv(upper, side, trans=transposed) for side in sides])


def _category_scores(fitted: Floats, counts: Floats) -> Floats:
    """Score the categories so that the predictors explain the most: the first canonical variate."""
    root = np.sqrt(counts)
    between = fitted.T @ fitted - np.outer(counts, counts) / counts.sum()
    direction = np.linalg.eigh(between / np.outer(root, root))[1][:, -1]
    return direction * np.sqrt(counts.sum()) / root
