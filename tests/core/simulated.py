"""Seeded regression problems of every shape."""

import numpy as np
from hypothesis import strategies as st


def regression(seed, n_rows, n_features):
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(n_rows, 3))
    X = factors @ rng.normal(size=(3, n_features)) + rng.normal(size=(n_rows, n_features))
    X = X * rng.uniform(0.2, 5, n_features) + rng.uniform(-100, 100, n_features)
    return X, factors.sum(axis=1) + rng.normal(size=n_rows) + 10


# Narrow, middling and wide tables, so that every route through the kernel is taken.
problems = st.builds(
    regression, st.integers(0, 10**6), st.integers(16, 70), st.sampled_from([4, 9, 45, 150])
)


def least_squares(X, Y):
    return np.linalg.lstsq(X - X.mean(axis=0), Y - Y.mean(axis=0))[0]


def has_note(result, words):
    return any(words in note for note in result.notes)
