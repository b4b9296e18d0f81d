"""Turning one set of loadings to face another."""

import numpy as np

from mvpa_core.checks import Floats


def best_rotation(cross_products: Floats) -> Floats:
    """Return the orthogonal (..., k, k) that takes A nearest to T, given AᵀT."""
    left, _, right = np.linalg.svd(cross_products)
    return left @ right


def procrustes(loadings: Floats, target: Floats) -> Floats:
    """Rotate or reflect loadings (..., n_features, k) towards target (n_features, k).

    Nothing is centred or scaled, so communalities do not change.
    """
    return loadings @ best_rotation(loadings.mT @ target)


def match_signs(loadings: Floats, target: Floats) -> Floats:
    """Flip each column of loadings that points away from the same column of target."""
    return loadings * np.where((loadings * target).sum(axis=0) < 0, -1.0, 1.0)


def communalities(loadings: Floats) -> Floats:
    """Return the share of each variable's variance that its (..., k) loadings account for."""
    return np.einsum("...k,...k->...", loadings, loadings)
