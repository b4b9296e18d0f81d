"""Simulated studies whose true coefficients are known.

In design A the responses depend on the two directions of X1 with the most variance, in B on the
two with the least, and in C on two single predictors, so that no small envelope exists.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import toeplitz

# The size of the cytokine study of Park, Su and Chung (2022).
PAPER_SIZE = {"n": 64, "p1": 12, "p2": 11, "r": 26}


class Study(NamedTuple):
    X1: np.ndarray
    X2: np.ndarray
    Y: np.ndarray
    beta1: np.ndarray
    beta2: np.ndarray

    @property
    def tables(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.X1, self.X2, self.Y


def simulate(design: str, seed: int, *, n: int, p1: int = 8, p2: int = 3, r: int = 3) -> Study:
    rng = np.random.default_rng(seed)
    spread, beta1 = _predictor_design(design, p1, r)
    X2 = (rng.random((n, p2)) < np.resize([0.4, 0.5, 0.8], p2)).astype(float)
    beta2 = np.outer(np.resize([1, -0.5, 2], p2), np.ones(r))
    gamma = 2 * np.sin(np.add.outer(np.arange(1, p2 + 1), np.arange(1, p1 + 1)))
    X1 = X2 @ gamma + rng.normal(size=(n, p1)) @ np.linalg.cholesky(spread).T
    noise = rng.normal(size=(n, r)) @ np.linalg.cholesky(4 * toeplitz(0.5 ** np.arange(r))).T
    return Study(X1, X2, X1 @ beta1 + X2 @ beta2 + noise, beta1, beta2)


def _predictor_design(design: str, p1: int, r: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the covariance of X1 given X2, and beta1."""
    rows, responses = np.arange(1, p1 + 1), np.arange(1, r + 1)
    if design == "C":
        beta1 = np.zeros((p1, r))
        beta1[0], beta1[3] = 0.6, 0.4 * (-1.0) ** responses
        return toeplitz(0.5 ** np.arange(p1)), beta1
    Q = np.sqrt(2 / p1) * np.cos(np.pi * np.outer(rows - 0.5, rows) / p1)
    Q[:, -1] = p1**-0.5
    material, ends, strength = {"A": ([9, 4], (0.5, 0.05), 1), "B": ([0.5, 0.25], (9, 2), 3)}[
        design
    ]
    variances = np.concatenate([material, np.geomspace(*ends, p1 - 2)])
    return Q * variances @ Q.T, strength * Q[:, :2] @ np.cos(np.outer([1, 2], responses))
