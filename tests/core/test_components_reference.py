"""Agreement with syndRomics, boot and Gifi on the spinal cord data."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

from mvpa_core import pca
from mvpa_core.components import (
    adjust_p_values,
    bootstrap_pca,
    communalities,
    compare_loadings,
    nonlinear_pca,
    permute_loadings,
    permute_variance,
)

agree = partial(np.testing.assert_allclose, rtol=0, atol=1e-9)
INDEXES = {"congruence": "congruence", "pearson": "r", "rmse": "rmse", "cattell": "s"}
N_ROWS, N_FEATURES, K = 159, 18, 3


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference/components/expected.json").read_text())


@pytest.fixture(scope="module")
def rats(shared):
    return pd.read_csv(shared / "reference/components/complete.csv").to_numpy()


@pytest.fixture(scope="module")
def mixed(shared):
    table = pd.read_csv(shared / "reference/components/mixed.csv", dtype={"InjuryCondition": str})
    return table.assign(InjuryCondition=pd.factorize(table.InjuryCondition, sort=True)[0])


@pytest.fixture(scope="module")
def orders(reference):
    case = reference["stream"]["permD_vaf"]
    return stream(case["seed"], case["P"], N_FEATURES, N_ROWS).argsort(axis=-1)


def stream(state, *shape):
    values = [state := 48271 * state % 2147483647 for _ in range(np.prod(shape))]
    return np.reshape(values, shape)


def check_spread(spread, expected):
    for field in ["mean", "low", "high"]:
        agree(getattr(spread, field), expected[field], err_msg=field)


def check_p_values(test, expected):
    agree(test.p_values, expected["p"])
    agree(test.adjusted, expected["p_bh"])


def check_within(found, expected):
    assert (np.abs(found - expected["value"]) <= expected["tolerance"]).all()


def test_the_published_solution(rats, reference):
    test = permute_variance(rats, rng=0)
    assert list((100 * test.explained.observed[:K]).round(1)) == [32.9, 18.3, 9.8]
    assert test.suggested == K
    loadings = pca(rats, n_components=K).standardized_loadings
    agree(communalities(loadings), reference["pca"]["communalities"])
    agree(communalities(loadings), reference["published"]["communalities"], atol=0.02)


@pytest.mark.parametrize(("key", "standardize"), [("pca", True), ("pca_unscaled", False)])
def test_observed_loadings(rats, reference, key, standardize):
    found = bootstrap_pca(rats, K, standardize=standardize, n_resamples=5, rng=0)
    agree(found.observed, reference[key]["loadings"])


def test_one_explicit_permutation(rats, reference):
    case = reference["explicit"]
    given = {"permutations": [case["permutations"]]}
    agree(permute_variance(rats, N_FEATURES, **given).explained.null.mean, case["permD_vaf"])
    all_shuffled = permute_loadings(rats, K, scheme="permD", **given)
    agree(all_shuffled.loadings.null.high, np.abs(case["permD_loadings"]))
    each_shuffled = permute_loadings(rats, K, **given)
    agree(each_shuffled.loadings.null.mean, case["permV_loadings"])
    agree(each_shuffled.communalities.null.mean, case["permV_communalities"])


def test_explicit_resamples(rats, reference):
    for case in reference["explicit"]["bootstrap"]:
        found = bootstrap_pca(rats, K, resamples=[case["rows"]] * 2)
        agree(found.mean, case["loadings"])
        refit = pca(rats[case["rows"]], n_components=K).standardized_loadings
        compared = compare_loadings(found.observed, refit)
        for ours, theirs in INDEXES.items():
            agree(getattr(compared.similarity, ours), case["similarity"][theirs])


def test_whole_variance_test(rats, reference, orders):
    test = permute_variance(rats, K, permutations=orders).explained
    check_spread(test.null, reference["stream"]["permD_vaf"])
    check_p_values(test, reference["stream"]["permD_vaf"])


@pytest.mark.parametrize("scheme", ["permD", "permV"])
def test_whole_loading_tests(rats, reference, orders, scheme):
    found, cases = (
        permute_loadings(rats, K, scheme=scheme, permutations=orders),
        reference["stream"],
    )
    check_p_values(found.loadings, cases[f"{scheme}_loadings"])
    check_p_values(found.communalities, cases[f"{scheme}_communalities"])
    check_spread(found.communalities.null, cases[f"{scheme}_communalities"])
    if scheme == "permV":
        check_spread(found.loadings.null, cases["permV_loadings"])


@pytest.mark.parametrize("interval", ["percentile", "bca"])
def test_whole_bootstrap(rats, reference, interval):
    case = reference["stream"]["bootstrap"]
    rows = stream(case["seed"], case["B"], N_ROWS) % N_ROWS
    found = bootstrap_pca(rats, K, resamples=rows, interval=interval)
    agree(found.mean, case["mean"])
    agree(found.low, case[f"{interval}_low"])
    agree(found.high, case[f"{interval}_high"])
    check_spread(found.communalities, case["communalities"])
    for ours, theirs in INDEXES.items():
        check_spread(getattr(found.similarity, ours), case["similarity"][theirs])
    if interval == "bca":
        agree(found.acceleration, case["acceleration"])


def test_whole_balanced_bootstrap(rats, reference):
    case = reference["stream"]["bootstrap_balanced"]
    rows = stream(case["seed"], case["B"] * N_ROWS).argsort().reshape(-1, N_ROWS) % N_ROWS
    found = bootstrap_pca(rats, K, resamples=rows, interval="percentile")
    agree(found.mean, case["mean"])
    agree(found.low, case["percentile_low"])
    agree(found.high, case["percentile_high"])


@pytest.mark.parametrize("method", ["BH", "BY", "holm", "hochberg", "bonferroni"])
def test_adjusted_p_values(reference, method):
    case = reference["adjust"]
    agree(adjust_p_values(case["p"][::-1], method=method.lower()), case[method][::-1], atol=1e-12)


def test_our_own_permutations(rats, reference):
    nulls = {
        "permD_vaf": permute_variance(rats, K, rng=1).explained.null,
        "permV_communalities": permute_loadings(rats, K, rng=1).communalities.null,
    }
    for key, null in nulls.items():
        for field in ["mean", "low", "high"]:
            check_within(getattr(null, field), reference["monte_carlo"][key][field])


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("interval", ["percentile", "bca"])
def test_our_own_resamples(rats, reference, interval, balanced):
    case = reference["monte_carlo"]["bootstrap"]
    found = bootstrap_pca(rats, K, interval=interval, balanced=balanced, rng=1)
    check_within(found.mean, case["mean"])
    check_within(found.low, case[f"{interval}_low"])
    check_within(found.high, case[f"{interval}_high"])


@pytest.mark.parametrize("key", ["categorical", "spline", "monotone"])
def test_nonlinear_pca(mixed, reference, key):
    case, near = reference["nonlinear"][key], partial(agree, atol=5e-4)
    found = nonlinear_pca(mixed, case["levels"], case["k"])
    agree(found.loss, case["loss"], atol=1e-6)
    near(found.standardized_loadings, case["loadings"])
    near(found.transformed[:3], case["transformed_first_rows"])
    near(found.scores[:3], case["scores_first_rows"])
    near(pca(found.transformed).explained * mixed.shape[1], case["eigenvalues"])
    for name, quantified in case["quantifications"].items():
        near(found.quantification(mixed.columns.get_loc(name)).quantified, quantified)
    if key == "categorical":
        near(found.quantification(-1).points(), case["category_points"])
