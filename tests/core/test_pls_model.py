import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression

from mvpa_core import DataError, fit_pls
from tests.core.simulated import problems, regression


@given(problems, st.integers(1, 4), st.booleans())
def test_agrees_with_scikit_learn(problem, count, standardize):
    X, y = problem
    model = fit_pls(X, y, count, standardize=standardize)
    peer = PLSRegression(count, scale=standardize).fit(X, y)
    assert_allclose(model.coefficients, peer.coef_[0], atol=1e-10)
    assert_allclose(model.predict(X), peer.predict(X))
    assert_allclose(model.r_squared, peer.score(X, y))


@given(problems, st.integers(1, 4))
def test_measures_follow_their_definitions(problem, count):
    X, y = problem
    model = fit_pls(X, y, count)
    target, scaled = model.target, (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    r = np.corrcoef(model.predict(X), X, rowvar=False)[0, 1:]
    assert_allclose(target.selectivity_fraction, r * np.abs(r), atol=1e-10)
    assert_allclose(target.selectivity_ratio, r * np.abs(r) / (1 - r**2), atol=1e-9)
    assert_allclose(target.scores, scaled @ target.weights, atol=1e-9)
    part = np.outer(target.scores, target.weights)
    smc = (len(y) - 2) * (part**2).sum(axis=0) / ((scaled - part) ** 2).sum(axis=0)
    assert_allclose(target.smc, np.sign(r) * smc, rtol=1e-7)
    assert_allclose((model.vip**2).sum(), X.shape[1])


@given(problems, st.sampled_from([1e-9, 1e-3, 1e9]))
def test_units_do_not_change_a_standardized_model(problem, unit):
    X, y = problem
    changed = X.copy()
    changed[:, 0] *= unit
    assert_allclose(
        fit_pls(changed, y * unit, 3).target.selectivity_fraction,
        fit_pls(X, y, 3).target.selectivity_fraction,
        atol=1e-9,
    )


def test_many_components_on_collinear_data_stay_accurate():
    rng = np.random.default_rng(0)
    X = np.cumsum(np.cumsum(rng.normal(size=(300, 30)), axis=1), axis=1)
    y = X[:, 10] - X[:, 11] + rng.normal(size=300)
    for count in (12, 20, 30):
        peer = PLSRegression(count).fit(X, y)
        assert_allclose(fit_pls(X, y, count).predict(X), peer.predict(X), atol=1e-7)


def test_all_components_give_least_squares_whatever_the_units():
    X, y = regression(1, 60, 4)
    X *= [1e4, 1, 1e-3, 1]
    slopes = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean())[0]
    assert_allclose(fit_pls(X, y, 4, standardize=False).coefficients, slopes, rtol=1e-6)


def test_a_fully_explained_variable_has_an_infinite_ratio():
    X, y = regression(2, 30, 1)
    target = fit_pls(np.hstack([X, -2 * X]), y, 2).target
    assert sorted(target.selectivity_ratio) == [-np.inf, np.inf]
    assert sorted(target.selectivity_fraction) == [-1, 1]


def test_a_constant_predictor_changes_nothing():
    X, y = regression(3, 30, 4)
    almost = np.where(np.arange(30) % 2, 0.3, 0.1 + 0.2)
    model = fit_pls(np.column_stack([X, almost]), y, 2)
    assert_allclose(model.coefficients, [*fit_pls(X, y, 2).coefficients, 0])


def test_zero_components_predict_the_mean():
    X, y = regression(4, 20, 3)
    model = fit_pls(X, y, 0)
    assert_allclose(model.predict(X), y.mean())
    assert not model.target.scores.any()
    assert not model.target.selectivity_ratio.any()


@pytest.mark.parametrize(
    ("X", "y", "count", "message"),
    [
        ([[1, 2], [3, np.nan], [5, 7]], [1, 2, 3], 1, "missing value in row 2, column 2"),
        ([1, 2, 4], [1, np.inf, 3], 1, "outcome has an infinite"),
        ([1, 2, 4], [2, 2, 2], 1, "same value in every row"),
        ([1, 2, 4], [1, 2, 3, 4], 1, "3 rows and the outcome has 4"),
        (["a", "b", "c"], [1, 2, 3], 1, "numbers only"),
        ([1, 2], [1, 2], 1, "at least 3"),
        ([1, 2, 4], [1, 2, 3], 1.5, "whole number"),
    ],
)
def test_bad_input_is_named(X, y, count, message):
    with pytest.raises(DataError, match=message):
        fit_pls(X, y, count)
