import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mvpa_core.multiblock import bootstrap_multiblock, fit_multiblock, validate_multiblock

METHODS = pytest.mark.parametrize(("method", "key"), [("redundancy", "mbpcaiv"), ("pls", "mbpls")])


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference/multiblock/expected.json").read_text())


@pytest.fixture(scope="module")
def flocks(shared):
    frame = pd.read_csv(shared / "reference/multiblock/chickenk.csv")
    roles = json.loads((shared / "reference/multiblock/blocks.json").read_text())
    blocks = {block["name"]: frame[block["columns"]] for block in roles["blocks"]}
    return blocks, frame[roles["outcome"]["columns"]]


def agree(ours, theirs, name=""):
    assert_allclose(ours, theirs, rtol=0, atol=1e-9, err_msg=name)


@METHODS
def test_the_fit_agrees_with_ade4(flocks, reference, method, key):
    fit, model = reference[key]["fit"], fit_multiblock(*flocks, 4, method=method)
    ours = {
        "v": model.y_weights.T,
        "a2": model.block_weights,
        "tau": model.scores.var(axis=0),
        "w": model.weights.T,
        "r": model.rotations.T,
        "c": model.y_loadings.T,
        "t_first_rows": model.scores[:5].T,
        "u_first_rows": model.y_scores[:5].T,
        "partial_first_rows": model.block_scores[:, :5].mT,
        "coef_original": model.coefficients,
        "intercept": model.intercept,
        "explained_y": model.explained_y,
        "r2_by_outcome": model.r_squared,
        "explained_y_of_explainable": model.explained_y_of_explainable,
        "explained_block": model.explained_blocks,
        "bip_share_by_outcome": model.bip_share_by_outcome,
    }
    for name, values in ours.items():
        agree(values, fit[name], name)
    agree(fit_multiblock(*flocks, 10, method=method).eigenvalues, fit["eigenvalues"])
    for h in range(4):
        smaller = fit_multiblock(*flocks, h + 1, method=method)
        agree(smaller.scaled_coefficients, fit["coef_scaled"][h])
        agree(smaller.vip_share, fit["vip_share"][h])
        agree(smaller.bip_share, fit["bip_share"][h])


@METHODS
def test_listed_resamples_agree_with_ade4(flocks, reference, method, key):
    validation = validate_multiblock(
        *flocks, method=method, calibration_rows=reference["calibration_rows"]
    )
    agree(validation.calibration_errors, [s["rmse_calibration"] for s in reference[key]["cv"]])
    agree(validation.validation_errors, [s["rmse_validation"] for s in reference[key]["cv"]])
    drawn = bootstrap_multiblock(
        *flocks, 4, method=method, resamples=reference["bootstrap_rows"]
    ).replicates
    expected = reference[key]["bootstrap"]
    agree(drawn.scaled_coefficients, [sample["coef_scaled"] for sample in expected])
    for name in ("vip_share", "bip_share", "bip_share_by_outcome"):
        agree(getattr(drawn, name), [sample[name] for sample in expected], name)


def test_random_resamples_give_the_papers_findings(flocks, reference):
    validation = validate_multiblock(*flocks, rng=1)
    bootstrap = bootstrap_multiblock(*flocks, validation.n_components, rng=1)

    def sd(limits):
        return (limits.high - limits.estimate) / 1.96

    ours = {
        "rmse_calibration_mean": validation.calibration_mean,
        "rmse_validation_mean": validation.validation_mean,
        "coef_scaled_sd": sd(bootstrap.scaled_coefficients),
        "vip_share_sd": sd(bootstrap.vip_share),
        "bip_share_sd": sd(bootstrap.bip_share),
        "vip_sd": sd(bootstrap.vip),
        "bip_sd": sd(bootstrap.bip),
        "bip_by_outcome_sd": sd(bootstrap.bip_by_outcome),
    }
    for name, values in ours.items():
        expected = reference["monte_carlo"][name]
        assert (np.abs(values - expected["value"]) <= expected["tolerance"]).all(), name

    model = bootstrap.model
    assert model.n_components == 4
    assert round(100 * model.vip_share[model.layout.columns.index("Stress")], 1) == 13.3
    assert (100 * model.bip_share[2:]).round(1).tolist() == [42.2, 26.8]
    assert bootstrap.important_blocks.tolist() == [False, False, True, True]
    important = set(np.array(model.layout.columns)[bootstrap.important_columns])
    assert important - {"Homochick"} == {"Stress", "LoadType", "Evisc"}
