import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from mvpa_core import (
    DataError,
    covariate_correlations,
    fit_pls,
    pca,
    project_covariates,
    total_model,
)
from tests.core.simulated import problems, regression


@given(problems)
def test_net_data_are_regression_residuals_in_any_order(problem):
    X, y = problem
    design = np.column_stack([np.ones(len(y)), y, X[:, :2]])
    residuals = X - design @ np.linalg.lstsq(design, X)[0]
    for covariates in ([y, X[:, :2]], [X[:, 1], y, X[:, 0]]):
        projection = project_covariates(X, covariates)
        assert_allclose(projection.net, residuals, atol=1e-8)
        assert_allclose(projection.variance_fraction.sum(axis=0), 1)
        assert not projection.net[:, :2].any()


def test_categories_remove_their_means():
    X, _ = regression(0, 30, 3)
    site = np.array(["north", "south", "west"] * 10)
    projection = project_covariates(X, [site])
    assert projection.ranks == (2,)
    assert_allclose(projection.net[site == "west"], X[2::3] - X[2::3].mean(axis=0))


def test_a_covariate_with_nothing_left_is_skipped():
    X, y = regression(0, 30, 3)
    projection = project_covariates(X, [y, 3 * y + 1, np.ones(30), np.column_stack([y, y**2])])
    assert projection.ranks == (1, 0, 0, 1)
    assert not projection.variance_fraction[1:3].any()


def test_covariates_must_match_the_rows():
    with pytest.raises(DataError, match="Covariate 1 has 4 rows"):
        project_covariates(np.eye(5), [[1, 2, 3, 4]])


@given(problems)
def test_the_total_model_splits_all_variance(problem):
    X, y = problem
    projection = project_covariates(np.column_stack([y, X[:, 1:]]), [X[:, 0]])
    model = fit_pls(projection.net[:, 1:], projection.net[:, 0], 2, standardize=False)
    total = total_model(projection, model.target.scores)
    assert_allclose(total.variance_fraction.sum(axis=0), 1)
    shares = [model.r_squared, *np.abs(model.target.selectivity_fraction)]
    assert_allclose(total.explained, total.remaining * shares, atol=1e-12)
    assert_allclose(model.target.scores @ total.residuals, 0, atol=1e-7)


@given(problems)
def test_pca_agrees_with_scikit_learn(problem):
    X, _ = problem
    result, peer = pca(X, standardize=False), PCA(3, svd_solver="full").fit(X)
    assert len(result.explained) == min(len(X) - 1, X.shape[1])
    assert_allclose(result.explained[:3], peer.explained_variance_ratio_)
    assert_allclose(result.scores[:, :3], peer.transform(X), atol=1e-8)
    correlations = np.corrcoef(result.scores[:, 0], X, rowvar=False)[0, 1:]
    assert_allclose(result.standardized_loadings[:, 0], correlations, atol=1e-10)
    assert_allclose(
        pca(X, standardize=False, n_components=2).loadings, result.loadings[:, :2], atol=1e-9
    )


def test_correlations_are_pearson_for_columns_and_multiple_for_groups():
    X, y = regression(0, 40, 3)
    sex = np.where(X[:, 0] > X[:, 0].mean(), "M", "F")
    found = covariate_correlations([y, -X[:, 0], sex, X, np.ones(40)])
    assert_allclose(found[:3, :3], np.corrcoef([y, -X[:, 0], sex == "M"]))
    assert_allclose(found[0, 3] ** 2, fit_pls(X, y, 3).r_squared)
    assert np.isnan(found[4]).all()


@given(problems)
def test_independent_rows_keep_the_cross_products(problem):
    X, y = problem
    projection = project_covariates(X, [y, np.array(list("abc") * 30)[: len(y)]])
    rows = projection.independent_rows()
    assert len(rows) == len(y) - 4
    assert_allclose(rows.T @ rows, projection.net.T @ projection.net, atol=1e-7)


def test_independent_rows_of_noise_are_uncorrelated():
    """Projecting the identity shows the covariance that independent noise would end up with."""
    rows = project_covariates(np.eye(12), [np.array(list("abc") * 4)]).independent_rows()
    assert_allclose(rows @ rows.T, np.eye(9), atol=1e-12)
