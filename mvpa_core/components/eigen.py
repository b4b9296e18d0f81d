"""Leading eigenpairs of one symmetric matrix, or of a stack of them."""

import numpy as np
from scipy.linalg import lapack

from mvpa_core.checks import Floats

# Up to this size, finding every eigenpair in one batched call beats a loop that finds a few.
LARGEST_BATCHED = 16


def leading_eigenpairs(matrices: Floats, k: int) -> tuple[Floats, Floats]:
    """Return descending values (..., k) and vectors (..., size, k)."""
    size = matrices.shape[-1]
    if matrices.ndim == 2:
        values, vectors, found, _, failed = lapack.dsyevr(
            matrices, range="I", il=size - k + 1, iu=size
        )
        if found == k and not failed:  # many equal eigenvalues can defeat the partial solver
            return values[k - 1 :: -1], vectors[:, ::-1]
    elif size > LARGEST_BATCHED and len(matrices):
        each_values, each_vectors = zip(
            *(leading_eigenpairs(matrix, k) for matrix in matrices), strict=True
        )
        return np.array(each_values), np.array(each_vectors)
    values, vectors = np.linalg.eigh(matrices)
    return values[..., : -k - 1 : -1], vectors[..., : -k - 1 : -1]


def covariance_loadings(covariances: Floats, k: int) -> Floats:
    """Return V √λ as (..., n_features, k)."""
    values, vectors = leading_eigenpairs(covariances, k)
    return vectors * np.sqrt(np.maximum(values, 0.0))[..., None, :]


def smaller_gram(variables: Floats) -> Floats:
    """Multiply (..., n_features, n_samples) by itself the cheap way; the eigenvalues are alike."""
    return variables.mT @ variables if _is_wide(variables) else variables @ variables.mT


def leading_loadings(variables: Floats, k: int) -> Floats:
    """Return V √λ of the cross-products of variables (..., n_features, n_samples)."""
    gram = smaller_gram(variables)
    if _is_wide(variables):
        return variables @ leading_eigenpairs(gram, k)[1]
    return covariance_loadings(gram, k)


def _is_wide(variables: Floats) -> bool:
    return variables.shape[-2] > variables.shape[-1]
