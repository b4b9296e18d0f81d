"""Nonlinear PCA, and its tests and bootstrap."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from benchmarks import plain_components as plain
from mvpa_core import DataError, pca
from mvpa_core.components import (
    bootstrap_pca,
    nonlinear_pca,
    optimal_scaling,
    permute_loadings,
    permute_variance,
    suggest_levels,
)

agree = partial(np.testing.assert_allclose, rtol=0, atol=1e-8)
LEVELS = ["numeric", "ordinal", "ordinal", "nominal", "spline:3:1", "monotone:2:2"]


def mixed(seed=0, n_rows=120):
    X = plain.sample(plain.factor_model(6, (0.8, 0.7)), n_rows, np.random.default_rng(seed))
    X[:, 1:3] = np.digitize(X[:, 1:3], [-0.8, 0, 0.8])
    # The first category is the middle one, so its quantification is near 0.
    X[:, 3] = np.array([1, 0, 2])[np.digitize(X[:, 3], [-0.45, 0.45])]
    X[:, 5] = np.exp(X[:, 5])
    return X


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(1, 3))
def test_identities_and_constraints(seed, k):
    X = mixed(seed)
    found = nonlinear_pca(X, LEVELS, k)
    assert found.explained.sum() >= pca(X).explained[:k].sum()
    assert found.loss == approx(1 - found.explained.sum() / k)
    agree(found.transformed.mean(axis=0), 0)
    agree(found.scores.T @ found.scores / len(X), np.eye(k))
    agree(found.transformed.T @ found.scores / len(X), found.standardized_loadings)
    for variable in [0, 1, 2, 5]:
        assert (np.diff(found.quantification(variable).quantified) >= -1e-9).all()
    assert (
        found.quantification(3).quantified[0] < 0 < np.cov(found.transformed[:, 4], X[:, 4])[0, 1]
    )


def test_numeric_levels_give_linear_pca():
    X = mixed()
    agree(nonlinear_pca(X, "numeric", 2).standardized_loadings, pca(X).standardized_loadings[:, :2])
    linear, scaled = (
        bootstrap_pca(X, 2, n_resamples=20, levels=levels, rng=0) for levels in [None, "numeric"]
    )
    agree([scaled.low, scaled.high], [linear.low, linear.high])


def test_one_nominal_component_is_that_of_correspondence_analysis():
    """Also guards against the drift of uncentred columns towards a constant."""
    X = np.random.default_rng(0).integers(3, size=(100, 4))
    dummies = np.hstack([np.eye(3)[column] for column in X.T])
    sizes = np.linalg.svd((dummies - dummies.mean(axis=0)) / np.sqrt(dummies.sum(axis=0)))[1]
    found = nonlinear_pca(X, "nominal", 1)
    agree([found.explained[0], 1 - found.loss], sizes[0] ** 2 / 4)


def test_a_spline_straightens_a_parabola():
    x = np.linspace(-1, 1, 50)
    found = nonlinear_pca(np.column_stack([x**2, x + 0.1]), ["numeric", "spline:2:0"], 1)
    assert found.explained == approx(1)


def test_category_points_lie_on_the_loading_vector():
    category = nonlinear_pca(mixed(), LEVELS, 2).quantification(3)
    agree(category.points(), np.outer(category.quantified, category.loadings), atol=1e-4)


def test_random_starts_can_beat_a_local_optimum():
    tables = np.random.default_rng(0).integers(4, size=(6, 40, 5))
    gains = [
        nonlinear_pca(X, "ordinal", 1).loss - nonlinear_pca(X, "ordinal", 1, n_starts=6, rng=0).loss
        for X in tables
    ]
    assert min(gains) >= 0 and max(gains) > 1e-3


def test_every_shuffle_repeats_the_optimization():
    X = mixed()
    orders = np.random.default_rng(0).random(X.T.shape).argsort()
    shuffled = np.take_along_axis(X.T, orders, axis=1).T
    null = permute_variance(X, 2, levels=LEVELS, permutations=[orders]).explained.null
    agree(null.mean, nonlinear_pca(shuffled, LEVELS, 2).explained)
    null = permute_loadings(X, 2, levels=LEVELS, permutations=[orders]).communalities.null
    for variable in range(6):
        one_shuffled = np.where(np.arange(6) == variable, shuffled, X)
        agree(null.mean[variable], nonlinear_pca(one_shuffled, LEVELS, 2).communalities[variable])


def test_every_resample_repeats_the_optimization_without_absent_categories():
    X = mixed()
    rows = np.random.default_rng(0).choice(np.flatnonzero(X[:, 1] > 0), len(X))
    found = bootstrap_pca(X, 2, levels=LEVELS, interval="percentile", resamples=[rows] * 2)
    agree(found.communalities.mean, nonlinear_pca(X[rows], LEVELS, 2).communalities)


def test_a_nominal_variable_keeps_its_sign_across_resamples():
    found = bootstrap_pca(mixed(), 2, levels=LEVELS, n_resamples=100, interval="percentile", rng=0)
    main = np.abs(found.observed[3]).argmax()
    assert found.low[3, main] * found.high[3, main] > 0


def test_notes_on_rare_categories_and_on_no_convergence(monkeypatch):
    X = mixed()
    X[0, 3] = 9
    monkeypatch.setattr(optimal_scaling, "MAX_ROUNDS", 2)
    found = nonlinear_pca(X, LEVELS, 2, names="abcdef")
    assert "“d”" in found.notes[0] and "still changing" in found.notes[1] and not found.converged
    assert "3 of the refits" in permute_variance(X, 2, levels=LEVELS, n_permutations=3).notes[2]


def test_suggested_levels():
    suggested = suggest_levels(mixed(), nominal=[3])
    assert suggested == ["numeric", "ordinal", "ordinal", "nominal", "numeric", "numeric"]


@pytest.mark.parametrize(
    ("levels", "k", "message"),
    [
        (LEVELS, 6, "fewer components"),
        (LEVELS[1:], 2, "5 levels"),
        ("spline:0:1", 2, "not a level"),
    ],
)
def test_refusals(levels, k, message):
    with pytest.raises(DataError, match=message):
        nonlinear_pca(mixed(), levels, k)
