import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mvpa_core.envelope import compare_methods, fit_envelope


def load(shared, name):
    folder = shared / "reference/envelope"
    case = json.loads((folder / "expected.json").read_text())["cases"][name]
    frame = pd.read_csv(folder / case["input"]["file"])
    return case, [frame[case["input"][role]].to_numpy(float) for role in ("x1", "x2", "y")]


@pytest.fixture(params=["amitriptyline", "diabetes", "simulated"])
def reference(request, shared):
    """The case, its raw tables, and the tables as the reference scaled them."""
    case, (X1, X2, Y) = load(shared, request.param)

    def scaled(values):
        if not case["input"]["standardize"]:
            return values
        return (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)

    return case, (X1, X2, Y), (scaled(X1), X2, scaled(Y))


def agree(ours, theirs, tolerance=1e-5):
    assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())


def test_the_likelihood_and_the_dimension_agree_with_renvlp(reference):
    case, raw, _ = reference
    model = fit_envelope(*raw, standardize=case["input"]["standardize"])
    ours, theirs = model.likelihood, case["converged"]
    assert model.dimension == case["u"]
    assert ours.choices == {name: theirs[f"u_{name}"] for name in ("bic", "aic", "lrt")}
    assert_allclose(ours.objective, theirs["objective"], rtol=0, atol=1e-8)
    assert (ours.objective <= np.add(case["renvlp_default"]["objective"], 1e-8)).all()
    assert ours.n_parameters.tolist() == theirs["n_parameters"]
    for name, values in [
        ("loglik", ours.log_likelihood),
        ("bic", model.bic),
        ("aic", ours.aic),
        ("lrt_p", ours.lrt_p[:-1]),
    ]:
        assert_allclose(values, theirs[name], rtol=0, atol=1e-5)
    agree(model.basis @ model.basis.T, theirs["projection"])
    if case["input"]["standardize"]:
        agree(model.standardized_beta1, theirs["beta1"])


def test_estimates_and_errors_agree_with_renvlp(reference):
    case, _, (X1, X2, Y) = reference
    model = fit_envelope(X1, X2, Y, standardize=False)
    for name in ("beta1", "beta2", "sigma", "se_beta2"):
        agree(getattr(model, name), case["converged"][name])
    derived, prediction = case["derived"], model.predict_with_errors(X1[:3], X2[:3])
    agree(model.se_beta1, derived["se_beta1"])
    agree(model.wald_chi2[: X1.shape[1]], derived["wald_chi2"])
    agree(prediction.mean, derived["fitted_first3"])
    agree(prediction.se_mean, derived["se_fitted_first3"])


def test_the_other_methods_agree_with_r(reference):
    case, _, tables = reference

    def fit(method, **options):
        model = fit_envelope(*tables, method=method, standardize=False, **options)
        return model, np.vstack([model.beta1, model.beta2])

    epls, beta = fit("epls")
    assert epls.dimension == case["epls"]["u_bic"]
    assert_allclose(epls.likelihood.objective, case["epls"]["objective"], rtol=0, atol=1e-8)
    assert_allclose(epls.bic, case["epls"]["bic"], rtol=0, atol=1e-5)
    agree(beta, case["epls"]["beta"])
    agree(fit("ppls", dimension=case["u"])[1], case["ppls"]["beta1"] + case["ppls"]["beta2"], 1e-9)
    agree(fit("pls", dimension=case["u"])[1], case["pls"]["beta"], 1e-9)
    agree(fit("ols")[1], case["ols"]["beta"], 1e-9)


def test_the_comparison_gives_the_known_errors(shared):
    tables = load(shared, "simulated")[1]
    comparison = compare_methods(*tables, standardize=False, n_repeats=10, rng=1)
    assert_allclose(comparison.mean, [3.31, 3.31, 3.32, 3.34, 3.53, 3.39, 5.48], atol=0.02)
