"""Principal component analysis."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from mvpa_core.checks import DataError, Floats, as_count, as_matrix
from mvpa_core.scaling import centre, ratio, sums_of_squares

# A component with less than this share of the first one's variance is rounding error.
NEGLIGIBLE = 1e-13


@dataclass(frozen=True)
class PCA:
    """explained is each component's share of the total variance, and scores is (n_samples, k).

    loadings (unit length) and standardized_loadings (correlations of variables with scores) are
    (n_features, k). Each component's largest loading is positive.
    """

    explained: Floats
    scores: Floats
    loadings: Floats
    standardized_loadings: Floats


def pca(X: ArrayLike, *, standardize: bool = True, n_components: int | None = None) -> PCA:
    """Find the leading components of X (n_samples, n_features), by default as many as its rank."""
    data = centre(as_matrix(X, "The data"), standardize=standardize)
    squares = sums_of_squares(data)
    if not squares.any():
        raise DataError("Every variable is constant, so there are no components to find.")
    wide = data.shape[1] > data.shape[0]
    gram = data @ data.T if wide else data.T @ data
    size = wanted = len(gram)
    if n_components is not None:
        wanted = min(size, as_count(n_components, "The number of components", minimum=1))
    values, vectors = linalg.eigh(gram, subset_by_index=(size - wanted, size - 1))
    real = np.flatnonzero(values > NEGLIGIBLE * values[-1])[::-1]
    values, vectors = values[real], vectors[:, real]
    loadings = data.T @ vectors / np.sqrt(values) if wide else vectors
    loadings *= np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(len(values))])
    return PCA(
        explained=values / squares.sum(),
        scores=data @ loadings,
        loadings=loadings,
        standardized_loadings=ratio(loadings * np.sqrt(values), np.sqrt(squares)[:, None]),
    )
